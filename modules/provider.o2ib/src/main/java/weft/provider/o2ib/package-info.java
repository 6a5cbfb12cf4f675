/**
 * Lustre's o2iblnd. From the bottom up, the packages are {@code wire}, {@code connection}, {@code handshake}, {@code
 * node} (which implements the public {@code lnet}) and {@code endpoint}.
 *
 * <p>Device events and timers only record what happened and ask for a pump. The protocol runs in the pump, with the
 * completion queue's lock held, and ends a connection by throwing.
 */
package weft.provider.o2ib;
