package weft.provider.mpxy;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.Settings;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixOp;

/** One of the daemon's devices. Connections are made through MCM, so it has no connection identifiers. Thread-safe. */
final class ProxyDevice implements Device {
    private final Proxy proxy;
    private final String name;
    private final Map<Integer, ProxyAdapter> byPort = new ConcurrentHashMap<>();
    private final Map<InetAddress, ProxyAdapter> byAddress = new ConcurrentHashMap<>();

    /** Stands in for an installed device, of which it uses the name and the host. */
    record Provider(Proxy proxy, DeviceProvider installed) implements DeviceProvider {
        @Override
        public String name() {
            return installed.name();
        }

        @Override
        public int rank() {
            return installed.rank();
        }

        @Override
        public Host openHost(Settings settings) throws DeviceException {
            return installed.openHost(settings);
        }

        @Override
        public Device open(Host host, Settings settings) throws DeviceException {
            ProxyDevice device = new ProxyDevice(proxy, name());
            device.adapter(new InetSocketAddress(0).getAddress());
            proxy.retain(host);
            return device;
        }
    }

    private ProxyDevice(Proxy proxy, String name) {
        this.proxy = proxy;
        this.name = name;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public boolean reaches(InetAddress peer) {
        try {
            return proxy.call(Mix.query(MixOp.QUERY_PORT, name, new InetSocketAddress(peer, 0)))
                            .getInt(Mix.ID_AT)
                    != 0;
        } catch (DeviceException _) {
            return true; // The attempt then fails with the real cause.
        }
    }

    @Override
    public ProxyAdapter adapter(InetAddress local) throws DeviceException {
        ProxyAdapter adapter = byAddress.get(local);
        if (adapter == null) {
            ByteBuffer answer = proxy.call(Mix.query(MixOp.QUERY_DEVICE, name, new InetSocketAddress(local, 0)));
            adapter = byPort.computeIfAbsent(answer.getInt(Mix.ID_AT), _ -> new ProxyAdapter(proxy, answer));
            byAddress.put(local, adapter);
        }
        return adapter;
    }

    @Override
    public ConnectionListener listen(InetSocketAddress local, Consumer<ConnectionId> onRequest) {
        throw new UnsupportedOperationException("the daemon connects only through MCM");
    }

    @Override
    public ConnectionId resolve(InetSocketAddress remote, ConnectionHandler handler) {
        throw new UnsupportedOperationException("the daemon connects only through MCM");
    }

    @Override
    public void close() {
        proxy.release();
    }
}
