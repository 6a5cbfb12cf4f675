/** Registered memory, and the checks on every access to it. */
package weft.device.tcp.memory;
