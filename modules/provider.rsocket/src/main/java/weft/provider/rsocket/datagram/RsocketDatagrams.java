package weft.provider.rsocket.datagram;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.BufferAccess;
import weft.device.ControlDatagrams;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.Settings;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.rsocket.wire.DatagramHeaders;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.common.Counters;
import weft.provider.support.common.Failures;
import weft.provider.support.datagram.AbstractDatagramEndpoint;
import weft.provider.support.datagram.DatagramPeer;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.ProgressQueue;

/**
 * A datagram socket: a UDP port, over which peers find each other and send their first datagrams, and a queue pair for
 * the rest.
 */
public final class RsocketDatagrams extends AbstractDatagramEndpoint {
    private static final int QUEUE_KEY = 0x01234567;
    private static final int READS_PER_ROUND = 64;
    private static final long RETRY_NANOS = 1_000_000;

    private final InetAddress local;
    private final int maxSize;
    private final int mostWaiting;
    private final ByteBuffer incoming = ByteBuffer.allocate(DatagramHeaders.LONGEST + 1);
    private final ByteBuffer outgoing = ByteBuffer.allocate(2 * DatagramHeaders.LONGEST);
    private final MemorySegment outgoingBytes = MemorySegment.ofArray(outgoing.array());
    private final Queue<Waiting> waiting = new ArrayDeque<>();
    private @Nullable ControlDatagrams udp;
    private boolean retrying;

    private record Waiting(MemorySegment bytes, @Nullable DatagramPeer sender) {}

    public RsocketDatagrams(
            ProtocolContext fabric,
            ProgressQueue queue,
            Device device,
            Adapter adapter,
            InetAddress local,
            Settings settings)
            throws DeviceException {
        super(fabric, queue, device, adapter, settings, QUEUE_KEY);
        this.local = local;
        this.mostWaiting = settings.get(CoreSettings.RECEIVE_DEPTH);
        this.maxSize = Math.min(
                DatagramHeaders.LONGEST - DatagramHeaders.udpBytes(local), mtu() - DatagramHeaders.pairBytes(local));
    }

    @Override
    public int maxSize() {
        return maxSize;
    }

    @Override
    protected BoundPort listen(InetSocketAddress address) throws IOException {
        ControlDatagrams bound = fabric.host().bind(address, this::onReadable);
        udp = bound;
        Counters.Sample dropped = fabric.counters().sample("datagrams_dropped", device.name(), bound::dropped);
        return new BoundPort(bound.address(), List.of(device), () -> {
            dropped.end();
            bound.close();
        });
    }

    @Override
    protected DatagramPeer createPeer(InetSocketAddress remote) {
        // The wildcard means this host, which answers from its loopback address.
        InetAddress loopback = InetAddress.ofLiteral(remote.getAddress() instanceof Inet4Address ? "127.0.0.1" : "::1");
        boolean wildcard = remote.getAddress().isAnyLocalAddress();
        return new UdpPeer(wildcard ? new InetSocketAddress(loopback, remote.getPort()) : remote, true);
    }

    @Override
    protected void seek(DatagramPeer peer) throws IOException {
        UdpPeer partner = (UdpPeer) peer;
        partner.register();
        partner.ask(UdpPeer.FIRST_RETRY_NANOS);
    }

    @Override
    protected MemorySegment header(DatagramPeer peer) {
        return ((UdpPeer) peer).header;
    }

    @Override
    protected void onDatagram(
            MemorySegment memory, long offset, int length, long gidHigh, long gidLow, int lid, int number) {
        int header = DatagramHeaders.pairLength(memory, offset, length);
        if (header == 0) {
            fabric.counters().increment("datagrams_malformed");
            return;
        }
        DatagramPeer sender = find(
                DatagramHeaders.senderHigh(memory, offset, header),
                DatagramHeaders.senderLow(memory, offset, header),
                DatagramHeaders.senderPort(memory, offset));
        deliver(memory, offset + header, length - header, sender);
    }

    @Override
    protected boolean sendAside(DatagramPeer peer, Operation send) {
        UdpPeer partner = (UdpPeer) peer;
        try {
            partner.beforeUdpSend();
            int start = begin(DatagramHeaders.DATA).position();
            BufferAccess.fromBuffer(send.segment, send.offset, outgoingBytes, start, send.length);
            boolean sent = transmit(outgoing.position(start + send.length), partner.remote);
            if (!sent && !retrying) {
                retrying = true;
                fabric.host().schedule(RETRY_NANOS, () -> queue.locked(this::retry));
            }
            return sent;
        } catch (IOException e) {
            peer.fail(Failures.reason(e), Failures.clause(e));
            return false;
        }
    }

    private void retry() {
        retrying = false;
        retrySends();
    }

    @Override
    protected boolean deliverAside() {
        Waiting next = waiting.poll();
        if (next != null) {
            deliver(next.bytes(), 0, (int) next.bytes().byteSize(), next.sender());
        }
        return next != null;
    }

    private void advertise(InetSocketAddress target, boolean asks) throws IOException {
        new DatagramHeaders.Advertisement(asks, device.name(), pairAddress(), mtu(), target.getAddress())
                .writeTo(begin(DatagramHeaders.REPLY));
        transmit(outgoing, target);
    }

    /** Whether the advertised queue pair is reachable, and can take this socket's longest datagram. */
    private boolean canRouteTo(InetSocketAddress remote, DatagramHeaders.Advertisement advert) {
        return advert.device().equals(device.name())
                && Math.min(advert.mtu(), mtu()) - DatagramHeaders.pairBytes(advert.seen()) >= maxSize
                && device.reaches(remote.getAddress());
    }

    private ByteBuffer begin(int op) {
        DatagramHeaders.writeUdp(
                outgoing.clear(), new DatagramHeaders.Udp(op, pairAddress().number()), local);
        return outgoing;
    }

    /** Returns false if the socket has no room. Losing a reply in that way is harmless, since the peer asks again. */
    private boolean transmit(ByteBuffer datagram, InetSocketAddress target) throws IOException {
        try {
            return Objects.requireNonNull(udp).send(datagram.flip(), target);
        } catch (IllegalArgumentException e) {
            throw new FabricException(Reason.BAD_ADDRESS, "this socket cannot send to that address", e);
        }
    }

    private void onReadable() {
        queue.enter();
        try {
            for (int i = 0; i < READS_PER_ROUND && udp != null; i++) {
                InetSocketAddress sender = udp.receive(incoming.clear());
                if (sender == null) {
                    break;
                }
                if (!isOver()) {
                    onUdp(sender, incoming.flip());
                }
            }
        } catch (IOException _) {
            fabric.counters()
                    .increment("datagrams_dropped", device.name()); // Or a reply was dropped, and the peer asks again.
        } finally {
            queue.exit();
        }
    }

    private void onUdp(InetSocketAddress sender, ByteBuffer datagram) throws IOException {
        DatagramHeaders.Udp header = DatagramHeaders.readUdp(datagram);
        if (header == null || datagram.limit() > DatagramHeaders.LONGEST) {
            fabric.counters().increment("datagrams_malformed");
            return;
        }
        boolean data = header.op() == DatagramHeaders.DATA;
        DatagramHeaders.Advertisement advert =
                data ? null : DatagramHeaders.Advertisement.read(datagram, header.number());
        List<DatagramPeer> partners = partnersAt(sender);
        for (DatagramPeer partner : partners) {
            partner.locked(() -> ((UdpPeer) partner).onHeard(header.number(), advert));
        }
        if (data) {
            keep(datagram, partners.isEmpty() ? null : partners.getLast());
            transmit(begin(DatagramHeaders.REPLY), sender);
        } else if (advert != null && advert.asks()) {
            advertise(sender, false);
        }
    }

    private List<DatagramPeer> partnersAt(InetSocketAddress sender) {
        ByteBuffer address = DatagramHeaders.mapped(sender.getAddress());
        List<DatagramPeer> known = findAll(address.getLong(0), address.getLong(8), sender.getPort());
        if (!known.isEmpty()) {
            return known;
        }
        UdpPeer stranger = new UdpPeer(sender, false);
        if (!admit(stranger)) {
            return List.of();
        }
        stranger.register();
        return List.of(stranger);
    }

    private void keep(ByteBuffer payload, @Nullable DatagramPeer sender) {
        if (waiting.size() == mostWaiting) {
            fabric.counters().increment("datagrams_dropped", device.name());
            return;
        }
        byte[] bytes = new byte[payload.remaining()];
        payload.get(bytes);
        waiting.add(new Waiting(MemorySegment.ofArray(bytes), sender));
        queue.schedule(this);
    }

    /** One peer of a datagram socket. Datagrams go over UDP until the peer has advertised its queue pair. */
    private final class UdpPeer extends DatagramPeer {
        private static final long FIRST_RETRY_NANOS = 20_000_000;
        private static final long SLOWEST_RETRY_NANOS = 1_000_000_000;
        // librdmacm's socket never sends an advertisement, so the asking must end.
        private static final int MOST_ASKS_BESIDE_DATA = 8;

        final InetSocketAddress remote;
        MemorySegment header = MemorySegment.NULL;

        private Host.Timer retry = () -> {};
        private int number = -1;
        private int asksLeft = MOST_ASKS_BESIDE_DATA;
        private boolean heard;

        UdpPeer(InetSocketAddress remote, boolean asked) {
            super(RsocketDatagrams.this, remote, asked);
            this.remote = remote;
        }

        void register() {
            ByteBuffer address = DatagramHeaders.mapped(remote.getAddress());
            recognise(address.getLong(0), address.getLong(8), remote.getPort());
        }

        /** Asks for the peer's advertisement, again and again until the peer sends anything. */
        void ask(long retryNanos) throws IOException {
            if (!heard) {
                advertise(remote, true);
                long next = Math.min(retryNanos * 2, SLOWEST_RETRY_NANOS);
                retry = fabric.host().schedule(retryNanos, () -> locked(() -> ask(next)));
            }
        }

        /** Asks again before a datagram goes over UDP, because the advertisements may have been lost. */
        void beforeUdpSend() throws IOException {
            if (heard && asksLeft > 0) {
                asksLeft--;
                advertise(remote, true);
            }
        }

        void onHeard(int pairNumber, DatagramHeaders.@Nullable Advertisement advert) throws DeviceException {
            if (pairNumber != number) { // The peer is new, or has restarted.
                number = pairNumber;
                asksLeft = MOST_ASKS_BESIDE_DATA;
                useUdp();
            }
            if (advert != null) {
                asksLeft = 0;
                if (canRouteTo(remote, advert)) {
                    routeTo(advert.pair(), maxSize);
                    header = DatagramHeaders.forPair(
                            advert.seen(), localAddress().port());
                } else {
                    useUdp();
                }
            }
            if (!heard) {
                heard = true;
                release();
                onResolved();
            }
        }

        private void useUdp() throws DeviceException {
            routeTo(null, maxSize);
            header = MemorySegment.NULL;
        }

        @Override
        protected String state() {
            return !heard ? "RESOLVING" : header.byteSize() == 0 ? "OVER_UDP" : "RESOLVED";
        }

        @Override
        protected void release() {
            retry.cancel();
        }
    }
}
