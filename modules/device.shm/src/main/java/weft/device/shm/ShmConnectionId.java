package weft.device.shm;

import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.ConnectionHandler;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.PathOptions;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.internal.Addresses;
import weft.device.internal.BaseConnectionId;
import weft.device.internal.ConnectionNotifier;
import weft.device.shm.link.ShmLink;
import weft.device.shm.link.ShmMessage;
import weft.device.shm.reliable.ShmReliablePair;
import weft.device.shm.system.PortNames;

/** One end of a connection made by IP address and port. Turns its link's events into the handler's. */
final class ShmConnectionId extends BaseConnectionId implements ShmLink.Events {
    private final ShmDevice device;
    private final Runnable onClose;
    private final ShmLink link;
    private final ConnectionNotifier events;
    private @Nullable ShmReliablePair pair;
    private State state;

    private enum State {
        RESOLVED,
        CONNECTING,
        REQUESTED,
        ESTABLISHED,
        OVER
    }

    /** Creates the id of a request that came on {@code incoming}, or with null an id that will connect. */
    ShmConnectionId(
            ShmDevice device,
            @Nullable ShmLink incoming,
            InetSocketAddress local,
            InetSocketAddress remote,
            byte[] requestData,
            Runnable onClose) {
        super(local, remote, requestData);
        this.device = device;
        this.onClose = onClose;
        events = new ConnectionNotifier(device.sockets.host);
        state = incoming == null ? State.RESOLVED : State.REQUESTED;
        link = incoming == null ? new ShmLink(device.sockets, Addresses.text(remote), ShmLink.Events.NONE) : incoming;
        link.reportTo(this);
    }

    /** The local port is 0 until the listener has given us one. */
    static ShmConnectionId resolve(ShmDevice device, InetSocketAddress remote, ConnectionHandler handler) {
        InetSocketAddress local = new InetSocketAddress(remote.getAddress(), 0);
        ShmConnectionId id = new ShmConnectionId(device, null, local, remote, NO_DATA, () -> {});
        id.events.deliverTo(handler);
        if (device.reaches(remote.getAddress()) || device.sockets.names.isDirectory()) {
            id.events.resolved();
        } else {
            id.state = State.OVER;
            String text = "cannot connect to " + Addresses.text(remote) + ": shm reaches only this host";
            id.events.failed(new DeviceException(Fault.UNREACHABLE, text));
        }
        return id;
    }

    @Override
    public Adapter adapter() {
        return device;
    }

    @Override
    public synchronized ReliablePair createPair(ProtectionDomain domain, QueuePairConfig config)
            throws DeviceException {
        if (pair != null || events.isClosed()) {
            throw new IllegalStateException("the identifier already has its queue pair, or has been closed");
        }
        pair = new ShmReliablePair(
                device.sockets, ((ShmDomain) domain).regions(), config, device.sockets.nextAddress(), null);
        return pair;
    }

    @Override
    public synchronized void connect(byte[] privateData, PathOptions options) throws DeviceException {
        ShmReliablePair connecting = requirePair(State.RESOLVED);
        ShmMessage request = message(ShmMessage.Type.REQUEST, privateData);
        request.host = remote.getAddress().getAddress();
        String exact = PortNames.name(remote.getAddress(), remote.getPort());
        List<String> names = device.reaches(remote.getAddress())
                ? List.of(exact, PortNames.wildcard(remote.getPort()))
                : List.of(exact);
        connecting.handshake.dial(link, names, request, options);
        state = State.CONNECTING;
    }

    @Override
    public synchronized void accept(byte[] privateData, PathOptions options, ConnectionHandler handler)
            throws DeviceException {
        ShmReliablePair accepting = requirePair(State.REQUESTED);
        ShmMessage acceptance = message(ShmMessage.Type.ACCEPT, privateData);
        acceptance.number = remote.getPort();
        if (!accepting.handshake.answer(link, acceptance, options)) {
            state = State.OVER;
            throw new DeviceException(
                    Fault.UNREACHABLE, "cannot accept " + Addresses.text(remote) + ": it has given up or died");
        }
        accepting.onPollRequested();
        events.deliverTo(handler);
        state = State.ESTABLISHED;
        events.established(NO_DATA);
    }

    @Override
    public synchronized void reject(byte[] privateData) {
        if (state == State.REQUESTED) {
            link.send(message(ShmMessage.Type.REJECT, privateData));
        }
        abandon();
    }

    @Override
    public void close() {
        reject(NO_DATA);
    }

    /** Closes the connection without sending a rejection. */
    synchronized void abandon() {
        if (!events.isClosed()) {
            events.close();
            state = State.OVER;
            link.close();
            onClose.run();
        }
    }

    @Override
    public synchronized void onGreeting(ShmLink from, ShmMessage answer) {
        if (state != State.CONNECTING) {
            return;
        }
        if (answer.type == ShmMessage.Type.ACCEPT) {
            state = State.ESTABLISHED;
            local = new InetSocketAddress(local.getAddress(), answer.number & 0xffff);
            events.established(answer.privateData);
        } else {
            state = State.OVER;
            events.rejected(answer.privateData);
        }
    }

    @Override
    public synchronized void onEnd(DeviceException cause) {
        if (state == State.ESTABLISHED || state == State.CONNECTING) {
            state = State.OVER;
            events.failed(cause);
        }
    }

    private ShmReliablePair requirePair(State needed) {
        if (pair == null || state != needed) {
            throw new IllegalStateException(
                    pair == null ? "the identifier has no queue pair" : "the identifier is in the state " + state);
        }
        return pair;
    }

    private static ShmMessage message(ShmMessage.Type type, byte[] privateData) {
        ConnectionNotifier.checkPrivateData(privateData, ShmMessage.PRIVATE_DATA);
        ShmMessage message = new ShmMessage(type);
        message.privateData = privateData.clone();
        return message;
    }
}
