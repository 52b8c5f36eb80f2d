/** A connection that is made when first needed and again after a break. Callers get it in the order in which they ask. */
export class Redial<Connection> {
  private attempt: Promise<Connection> | undefined;
  private made: Connection | undefined;

  constructor(
    private readonly dial: () => Promise<Connection>,
    private readonly isOpen: (connection: Connection) => boolean,
  ) {}

  get(): Promise<Connection> {
    if (this.made && !this.isOpen(this.made)) this.attempt = this.made = undefined;
    return (this.attempt ??= this.dial().then(
      (connection) => (this.made = connection),
      (error: unknown) => {
        this.attempt = undefined;
        throw error;
      },
    ));
  }

  /** The connection that there is or is about to be, for closing it. */
  async current(): Promise<Connection | undefined> {
    return this.attempt?.catch(() => undefined);
  }
}
