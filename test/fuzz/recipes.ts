import fc from 'fast-check';

/**
 * Texts as `[piece, repeats]` pairs. Work that grows too fast shows only on long runs of one construct,
 * which random bytes never hold, and a recipe stays short enough to print.
 */
export function recipes(pieces, mostRepeats) {
  const piece = fc.oneof(
    { arbitrary: fc.constantFrom(...pieces), weight: 9 },
    { arbitrary: fc.string({ unit: 'binary', maxLength: 3 }), weight: 1 },
  );
  const repeats = fc.constantFrom(1, 1, 1, 1, 2, 15, 70, mostRepeats >> 4, mostRepeats);
  return fc.array(fc.tuple(piece, repeats), { minLength: 1, maxLength: 6, size: 'max' });
}

export const cook = (recipe) => recipe.map(([piece, repeats]) => piece.repeat(repeats)).join('');
