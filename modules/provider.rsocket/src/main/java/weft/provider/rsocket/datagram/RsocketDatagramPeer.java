package weft.provider.rsocket.datagram;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Host;
import weft.provider.rsocket.wire.DatagramHeaders;
import weft.provider.support.datagram.DatagramPeer;

/** One peer of a datagram socket. Datagrams go over UDP until the peer has advertised its queue pair. */
final class RsocketDatagramPeer extends DatagramPeer {
    private static final long FIRST_RETRY_NANOS = 20_000_000;
    private static final long SLOWEST_RETRY_NANOS = 1_000_000_000;
    // librdmacm's socket never sends an advertisement, so the asking must end.
    private static final int MOST_ASKS_BESIDE_DATA = 8;

    final InetSocketAddress remote;
    MemorySegment header = MemorySegment.NULL;

    private final RsocketDatagrams socket;
    private Host.@Nullable Timer retry;
    private int number = -1;
    private int asksLeft = MOST_ASKS_BESIDE_DATA;
    private boolean heard;

    RsocketDatagramPeer(RsocketDatagrams socket, InetSocketAddress remote, boolean asked) {
        super(socket, remote, asked);
        this.socket = socket;
        this.remote = remote;
    }

    void register() {
        ByteBuffer address = DatagramHeaders.mapped(remote.getAddress());
        recognise(address.getLong(0), address.getLong(8), remote.getPort());
    }

    /** Asks for the peer's advertisement, again and again until the peer sends anything. */
    void seek(Host host) throws IOException {
        ask(host, FIRST_RETRY_NANOS);
    }

    private void ask(Host host, long retryNanos) throws IOException {
        if (!heard) {
            socket.advertise(remote, true);
            retry = host.schedule(
                    retryNanos, () -> locked(() -> ask(host, Math.min(retryNanos * 2, SLOWEST_RETRY_NANOS))));
        }
    }

    /** Asks again before a datagram goes over UDP, because the advertisements may have been lost. */
    void beforeUdpSend() throws IOException {
        if (heard && asksLeft > 0) {
            asksLeft--;
            socket.advertise(remote, true);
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
            if (socket.canRouteTo(remote, advert)) {
                routeTo(advert.pair(), socket.maxSize());
                header = DatagramHeaders.forPair(
                        advert.seen(), socket.localAddress().port());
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
        routeTo(null, socket.maxSize());
        header = MemorySegment.NULL;
    }

    @Override
    protected String state() {
        return !heard ? "RESOLVING" : header.byteSize() == 0 ? "OVER_UDP" : "RESOLVED";
    }

    @Override
    protected void release() {
        if (retry != null) {
            retry.cancel();
            retry = null;
        }
    }
}
