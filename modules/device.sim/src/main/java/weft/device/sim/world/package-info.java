/** What every simulated device and socket stands on: virtual time, seeded faults, machines and the network. */
package weft.device.sim.world;
