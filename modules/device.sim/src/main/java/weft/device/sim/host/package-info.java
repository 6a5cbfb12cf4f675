/** A fabric's simulated background thread, and its TCP and UDP control sockets. */
package weft.device.sim.host;
