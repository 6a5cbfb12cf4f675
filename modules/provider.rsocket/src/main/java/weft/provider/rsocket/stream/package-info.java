/** An established connection's data path: the receive ring, the send queue, credits and the shutdown. */
package weft.provider.rsocket.stream;
