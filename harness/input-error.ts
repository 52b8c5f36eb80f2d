/** The user's input is wrong. The command line prints the message alone and exits 2. */
export class InputError extends Error {
  override name = 'InputError';
}
