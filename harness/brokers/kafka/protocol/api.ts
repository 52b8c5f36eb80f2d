// Requests and responses as frames: a length, a header and a body.
import { int16, int32, string, taggedFields, type Field, type Format, type Given } from './fields.ts';
import { Reader } from './reader.ts';

export interface Api<Request = unknown, Response = unknown> {
  name: string;
  key: number;
  /** The newest version that the description covers. */
  newest: number;
  flexibleSince: number;
  request: Field<Request>;
  response: Field<Response>;
}

export const api = <Request, Response>(description: Api<Request, Response>): Api<Request, Response> => description;

const LENGTH_BYTES = 4;

/** The client id in a header keeps its old form in flexible versions, and so does what members tell each other. */
export const CLASSIC: Format = { version: 0, flexible: false };

const formatOf = (api: Api, version: number): Format => ({ version, flexible: version >= api.flexibleSince });

export function frameLength(bytes: Buffer): number | undefined {
  if (bytes.length < LENGTH_BYTES) return undefined;
  return LENGTH_BYTES + bytes.readUInt32BE();
}

/** Undefined for a frame that is too short to be a request. */
export function requestHeader(frame: Buffer): { key: number; version: number; correlationId: number } | undefined {
  if (frame.length < 12) return undefined;
  return { key: frame.readInt16BE(4), version: frame.readInt16BE(6), correlationId: frame.readInt32BE(8) };
}

export function responseCorrelationId(frame: Buffer): number | undefined {
  return frame.length < 8 ? undefined : frame.readInt32BE(4);
}

export function readRequest<Request>(api: Api<Request>, version: number, frame: Buffer): Request {
  const format = formatOf(api, version);
  const reader = new Reader(frame.subarray(12));
  string.read(reader, CLASSIC);
  taggedFields.read(reader, format);
  return api.request.read(reader, format);
}

export function readResponse<Response>(api: Api<unknown, Response>, version: number, frame: Buffer): Response {
  const format = formatOf(api, version);
  const reader = new Reader(frame.subarray(8));
  taggedFields.read(reader, format);
  return api.response.read(reader, format);
}

export function writeRequest<Request>(
  api: Api<Request>,
  version: number,
  correlationId: number,
  request: Given<Request>,
): Buffer {
  const format = formatOf(api, version);
  const rest = Buffer.concat([
    ...int16.write(api.key, format),
    ...int16.write(version, format),
    ...int32.write(correlationId, format),
    ...string.write('ackproof', CLASSIC),
    ...taggedFields.write(undefined, format),
    ...api.request.write(request, format),
  ]);
  return Buffer.concat([...int32.write(rest.length, format), rest]);
}
