import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { MASK, Redactor } from '../../src/secrets/redaction';
import { SecretFinder } from '../../src/secrets/secret-finder';

const knowing = (...secrets) => new Redactor(() => secrets);

describe('a password that is an ordinary word', () => {
  const redactor = knowing('postgres', 'password', '123456');

  test.each([
    'image: postgres:16',
    '/var/lib/postgresql',
    'postgres',
    'POSTGRES_USER=postgres',
    'PASSWORD=postgresql',
    'PASSWORD_FILE=postgres',
    'mkdir -p postgres',
    'psql -U postgres -h postgres',
    'postgres@db:~$',
    'password authentication failed for user "postgres"',
    'this.password = password;',
    '  key: password',
    'took 123456 ms',
  ])('is left alone in %j', (text) => expect(redactor.known(text)).toBe(text));

  test.each([
    'postgres://postgres:§@localhost/postgres',
    'PASSWORD=§',
    '3:1a2b|  POSTGRES_PASSWORD: §\r\n',
    'export PGPASSWORD="§"',
    String.raw`{\"dbPassword\": \"§\"}`,
    'Host=db;Pwd=§;User=postgres',
    '${DB_PASS:-§}',
    'tool --password § --user postgres',
    'mysql -p§ app',
    'curl -u postgres:§ x',
    "ALTER USER postgres PASSWORD '§';",
    '<password>§</password>',
    'Authorization: Bearer §',
    '7:00aa|- name: DB_PASSWORD\n8:00bb|  value: §',
  ])('is masked in %j, however the text is split', (form) => {
    const [text, expected] = ['postgres', MASK].map((value) => form.replace('§', value));
    expect(redactor.known(text)).toBe(expected);
    const stream = redactor.stream();
    expect([...text].map(stream.write).join('') + stream.end()).toBe(redactor.text(text));
  });

  test('is masked in a JSON field that is named as a credential', () => {
    const json = { user: 'postgres', password: 'postgres' };
    for (const masked of [redactor.known(json), redactor.value(json), redactor.capped(json, 1000).value])
      expect(masked).toEqual({ user: 'postgres', password: MASK });
  });
});

test.each(['made-up-secret', 'hunter2', 'correct horse battery staple', 'topsecret', 'xkqzvbtw', 'aBcDeFg'])(
  '%j is masked wherever it is',
  (secret) => expect(knowing(secret).known(`x${secret}x`)).toBe(`x${MASK}x`),
);

test("a password that is the user's name leaves their paths alone", () => {
  vi.stubEnv('USER', 'jdoe42');
  const text = knowing('jdoe42').known('/home/jdoe42 PASSWORD=jdoe42');
  vi.unstubAllEnvs();
  expect(text).toBe(`/home/jdoe42 PASSWORD=${MASK}`);
});

test('a secret is masked in base64, wherever it starts', () => {
  for (const lead of ['', 'a', 'ab', 'user:'])
    expect(knowing('made-up-secret').known(btoa(`${lead}made-up-secret\n`))).toMatch(/^.{0,8}\[.*\].{0,7}$/);
});

test('the secret parts of a secret are masked alone, and its other parts are not', () => {
  const key = ['-----BEGIN KEY-----', 'AAAA1111BBBB2222CCCC', '-----END KEY-----'].join('\n');
  const signIn = JSON.stringify({ tokens: { access_token: 'access-1', scope: 'read-all-1' } });
  const redactor = knowing(key, signIn, 'Bearer opaque-1', 'db://app:p%40ss-1@db.example');
  expect(redactor.known('2:ab12|AAAA1111BBBB2222CCCC access-1 opaque-1 p@ss-1 read-all-1 db.example')).toBe(
    `2:ab12|${MASK} ${MASK} ${MASK} ${MASK} read-all-1 db.example`,
  );
});

test('the finder finds exactly what a plain search finds', () => {
  const text = (minLength, maxLength) => fc.string({ unit: fc.constantFrom(...'a#é'), minLength, maxLength });
  fc.assert(
    fc.property(fc.array(text(4, 16), { maxLength: 5 }), text(0, 30), (secrets, noise) => {
      const finder = new SecretFinder(secrets.map((secret) => `#${secret}`));
      const haystack = noise + finder.secrets.join(noise);
      const plain = finder.strong.flatMap((secret) =>
        [...haystack].flatMap((_, at) => (haystack.startsWith(secret, at) ? [[at, at + secret.length]] : [])),
      );
      expect(finder.find(haystack).sort()).toEqual(plain.sort());
    }),
    { seed: 15 },
  );
});
