import org.jspecify.annotations.NullMarked;

/** Queue pairs, completion queues, memory regions and connection identifiers: what providers need from a device. */
@NullMarked
module weft.device.spi {
    requires static org.jspecify;
    requires weft.base;
    requires jdk.net;

    exports weft.device;
    exports weft.device.internal to
            weft.device.shm,
            weft.device.sim,
            weft.device.tcp,
            weft.device.verbs;

    uses weft.device.DeviceProvider;
    uses weft.device.Host;
    uses weft.device.internal.SocketTable;

    provides weft.device.Host with
            weft.device.internal.SystemHost;
}
