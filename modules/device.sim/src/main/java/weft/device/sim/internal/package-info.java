/** The service that offers a simulation as the device named {@code sim}. It lies on top of the public package. */
package weft.device.sim.internal;
