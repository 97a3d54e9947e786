// Keys on a keyboard of another script count by their place, so nobody has to switch layouts.

/** @type {(event: KeyboardEvent) => string} the key as a Latin keyboard has it */
export function latinKey({ key, code, shiftKey }) {
  const [, letter, digit] = code.match(/^(?:Key(.)|(?:Digit|Numpad)(\d))$/) ?? [];
  const isForeign = /^[^ -~]{1,3}$/u.test(key);
  if (letter && isForeign) return shiftKey ? letter : letter.toLowerCase();
  // A French keyboard has signs where others have digits.
  if (digit && (isForeign || (key.length === 1 && !shiftKey))) return digit;
  return code === "Semicolon" && isForeign ? ":" : key;
}
