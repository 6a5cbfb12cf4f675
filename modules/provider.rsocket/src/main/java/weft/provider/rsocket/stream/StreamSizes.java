package weft.provider.rsocket.stream;

/**
 * One connection's sizes: the settings, fitted to its adapter.
 *
 * @param ring bytes in the receive ring, an even number
 * @param sendBuffer bytes for staged sends
 * @param sendQueue entries in the send queue, the control slots among them
 * @param credits the sequence credits that the peer gets
 * @param receives how many receives are posted: more than the credits, as control messages use them too
 * @param inline the inline size to ask for
 * @param iomap entries in the table of the peer's mappings
 */
public record StreamSizes(int ring, int sendBuffer, int sendQueue, int credits, int receives, int inline, int iomap) {}
