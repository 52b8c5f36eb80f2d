// A message is a method frame, a header frame and any number of body frames, between which other channels may speak.
import { MAX_FRAME_BYTES } from '../../wire/framer.ts';
import type { FindIds, Sighting } from '../../wire/protocol.ts';
import { FrameType, readContentHeader, type ContentHeader } from './frames.ts';

/** The ids are those in the body first, then those in the properties and headers. */
export type WhenWhole = (ids: string[], header: ContentHeader) => Sighting[];

/** Collects the content that follows one method. */
export class IncomingContent {
  private header?: ContentHeader;
  private properties?: Buffer;
  private readonly body: Buffer[] = [];
  private received = 0;

  constructor(
    private readonly findIds: FindIds,
    private readonly whenWhole: WhenWhole,
  ) {}

  /** Gives undefined until the last frame. */
  add(type: number, payload: Buffer): Sighting[] | undefined {
    if (type === FrameType.header) {
      this.header = readContentHeader(payload);
      this.properties = payload;
    } else if (payload.length > 0) {
      if (this.received < MAX_FRAME_BYTES) this.body.push(payload);
      this.received += payload.length;
    }
    if (!this.header || !this.properties || this.received < this.header.bodySize) return undefined;
    const inBody = this.findIds(this.body.length === 1 ? this.body[0]! : Buffer.concat(this.body));
    const inProperties = this.findIds(this.properties);
    return this.whenWhole(inProperties.length ? [...new Set([...inBody, ...inProperties])] : inBody, this.header);
  }
}
