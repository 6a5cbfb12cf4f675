/** Opens, accepts and closes sockets on the device's event loop, and runs MPA's handshake. */
package weft.device.tcp.socket;
