package weft.device.verbs;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.DatagramChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.verbs.adapter.VerbsAdapter;
import weft.device.verbs.adapter.VerbsAdapters;
import weft.device.verbs.adapter.VerbsSettings;
import weft.device.verbs.connection.CmEventChannel;
import weft.device.verbs.connection.CmId;
import weft.device.verbs.connection.SilentPeers;
import weft.device.verbs.connection.VerbsConnectionId;
import weft.device.verbs.connection.VerbsListener;
import weft.device.verbs.library.SystemFiles;

/** The open verbs device, which joins the adapters to the connection manager. */
final class VerbsDevice implements Device {
    private static final int DISCARD_PORT = 9;

    private final VerbsAdapters adapters;
    private final SilentPeers silent;
    private @Nullable CmEventChannel channel;

    VerbsDevice(Host host, VerbsSettings settings, SystemFiles machine) {
        adapters = new VerbsAdapters(host, settings, machine);
        silent = new SilentPeers(host, this::channel);
    }

    @Override
    public String name() {
        return VerbsProvider.NAME;
    }

    @Override
    public boolean reaches(InetAddress peer) {
        // Connecting a datagram socket sends nothing, but makes the kernel choose the route.
        try (DatagramChannel probe = Host.platformChannels().openDatagramChannel()) {
            probe.connect(new InetSocketAddress(peer, DISCARD_PORT));
            return !adapter(((InetSocketAddress) probe.getLocalAddress()).getAddress())
                    .isDown();
        } catch (IOException | UnsupportedAddressTypeException _) {
            return false;
        }
    }

    @Override
    public void checkForSilence(InetAddress peer, Runnable onSilent) {
        silent.probe(peer, onSilent);
    }

    @Override
    public boolean isSilent(InetAddress peer) {
        return silent.contains(peer);
    }

    @Override
    public VerbsAdapter adapter(InetAddress local) throws DeviceException {
        if (local.isAnyLocalAddress()) {
            return adapters.defaultAdapter();
        }
        String attempt = "use " + local.getHostAddress();
        try (CmId probe = channel().createIdentifier()) {
            probe.bind(attempt, new InetSocketAddress(local, 0));
            return probe.adapter(adapters);
        }
    }

    @Override
    public ConnectionListener listen(InetSocketAddress local, Consumer<ConnectionId> onRequest) throws DeviceException {
        return new VerbsListener(channel(), local, onRequest);
    }

    @Override
    public ConnectionId resolve(InetSocketAddress remote, ConnectionHandler handler) throws DeviceException {
        return VerbsConnectionId.resolve(channel(), remote, handler);
    }

    @Override
    public void close() {
        adapters.close(this::closeChannel);
    }

    private void closeChannel() {
        CmEventChannel events;
        synchronized (this) {
            events = channel;
        }
        if (events != null) {
            events.close();
        }
    }

    private synchronized CmEventChannel channel() throws DeviceException {
        adapters.requireOpen();
        if (channel == null) {
            channel = new CmEventChannel(adapters);
        }
        return channel;
    }
}
