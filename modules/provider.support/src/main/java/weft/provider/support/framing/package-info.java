/** Gives a protocol the endpoint kind that it lacks: messages on a stream, or a stream on messages. */
package weft.provider.support.framing;
