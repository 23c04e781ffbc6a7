interface Closable {
  close(): Promise<void>;
}

/** What a run keeps open from one effect to the next, such as an MCP server. All of it ends with the run. */
export class Connections {
  private readonly open = new Map<object, Closable>();

  of<Kind extends Closable>(owner: object, create: () => Kind): Kind {
    if (!this.open.has(owner)) this.open.set(owner, create());
    return this.open.get(owner) as Kind;
  }

  async closeAll(): Promise<void> {
    await Promise.allSettled([...this.open.values()].map((connection) => connection.close()));
  }
}
