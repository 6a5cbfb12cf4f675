/**
 * Lustre's o2iblnd. A {@code Connection} speaks the protocol: credits, immediate messages and the rendezvous. Two users
 * sit on it: {@code EndpointLink}, for the fabric's endpoints, and {@code Node}, for LNet's PUT and GET.
 *
 * <p>Device events and timers only take notes and ask for a pump. The protocol runs in the pump, with the completion
 * queue's lock held, and ends a connection by throwing.
 */
package weft.provider.o2ib;
