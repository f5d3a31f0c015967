/** For a person: "1,200 files". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${nounFor(count, noun)}`;
}

/** For a model or a script, which may read the number back: "1200 lines". */
export function plainCount(count: number, noun: string): string {
  return `${count} ${nounFor(count, noun)}`;
}

const nounFor = (count: number, noun: string) => (count === 1 ? noun : `${noun}s`);
