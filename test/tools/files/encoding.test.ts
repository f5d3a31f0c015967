import { expect, test } from 'vitest';
import { requireEncodable } from '../../../src/tools/files/text/encoding';

const put = (text, file) => () => requireEncodable(Buffer.from(file), 'new_text', text);

test.each([
  ['#!/usr/bin/python\n# -*- coding: latin-1 -*-\n', 'latin-1'],
  ['# encoding: Shift_JIS\n', 'Shift_JIS'],
  ['<?xml version="1.0" encoding="ISO-8859-1"?>\n', 'ISO-8859-1'],
  ['<!DOCTYPE html>\n<head><meta charset=windows-1252>', 'windows-1252'],
  ['@charset "iso-8859-15";', 'iso-8859-15'],
])('the ASCII file %j takes only ASCII', (file, declared) => {
  expect(put('é', file)).toThrow(`declares the encoding ${declared},`);
  expect(put('e', file)).not.toThrow();
});

test.each([
  '# coding: utf-8\n',
  '<?xml version="1.0" encoding="UTF-8"?>',
  '<?xml version="1.0" encoding="ISO-8859-1"?><!-- already é -->',
  '# Notes on encoding: latin-1\n',
  'const page = "<meta charset=latin1>";',
])('%j takes any text', (file) => expect(put('é', file)).not.toThrow());

test('a file whose escapes make characters of ASCII pairs is not edited', () => {
  expect(put('1', '\x1b$)C\x0e0!\x0f')).toThrow('ISO-2022-KR');
});
