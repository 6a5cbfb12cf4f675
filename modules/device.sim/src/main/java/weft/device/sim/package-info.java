/** A deterministic simulator. Start with {@link weft.device.sim.Simulation}. */
package weft.device.sim;
