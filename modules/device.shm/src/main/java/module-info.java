import org.jspecify.annotations.NullMarked;

/** The {@code shm} device: queue pairs between processes on one Linux host, in shared memory. */
@NullMarked
module weft.device.shm {
    requires static org.jspecify;
    requires weft.base;
    requires weft.device.spi;
    requires weft.linux;

    provides weft.device.DeviceProvider with
            weft.device.shm.ShmDeviceProvider;
    provides weft.device.internal.SocketTable with
            weft.device.shm.DiagSocketTable;
}
