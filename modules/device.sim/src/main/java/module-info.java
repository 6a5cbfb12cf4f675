import org.jspecify.annotations.NullMarked;

/** Any number of hosts on one thread, with virtual time and faults that one seed decides. */
@NullMarked
module weft.device.sim {
    requires static org.jspecify;
    requires weft.base;
    requires transitive weft.device.spi;

    exports weft.device.sim;

    provides weft.device.DeviceProvider with
            weft.device.sim.internal.ThreadDevice;
}
