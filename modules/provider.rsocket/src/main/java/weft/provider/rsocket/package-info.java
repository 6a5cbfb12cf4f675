/**
 * The rsocket provider: its settings, and the life of a connection from the handshake to its end. Below it lie {@code
 * stream} and {@code datagram}, and below those {@code wire}.
 */
package weft.provider.rsocket;
