/** iWARP's formats and errors, and the buffered reading and writing of frames. */
package weft.device.tcp.wire;
