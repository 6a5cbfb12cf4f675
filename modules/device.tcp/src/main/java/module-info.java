import org.jspecify.annotations.NullMarked;

/** The {@code tcp} device: iWARP in software for reliable queue pairs, and UDP for datagrams. */
@NullMarked
module weft.device.tcp {
    requires static org.jspecify;
    requires weft.base;
    requires jdk.net;
    requires weft.device.spi;

    provides weft.device.DeviceProvider with
            weft.device.tcp.TcpProvider;
}
