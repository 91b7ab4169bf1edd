/** Returns the index offset for a vertical arrow key in a list, or undefined for any other `key`. */
export const getArrowStep = ({ key }: KeyboardEvent): number | undefined => ({ ArrowDown: 1, ArrowUp: -1 })[key];
