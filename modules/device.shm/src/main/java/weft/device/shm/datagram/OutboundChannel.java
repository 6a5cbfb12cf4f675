package weft.device.shm.datagram;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.QueuePairAddress;
import weft.device.Status;
import weft.device.shm.link.ShmMessage;
import weft.device.shm.link.ShmSockets;
import weft.device.shm.ring.RingEntry;
import weft.device.shm.ring.RingWriter;
import weft.device.shm.ring.ShmChannel;
import weft.linux.Errno;
import weft.linux.SystemCallException;

/**
 * The channel that carries a pair's datagrams to one peer. Its memory is created with the first datagram. Not
 * thread-safe.
 */
final class OutboundChannel {
    final QueuePairAddress peer;

    /** How many routes use this channel. With none left, the next flush closes the channel. */
    int routes;

    boolean unflushed;

    private final ShmSockets sockets;
    private final ShmDatagramSocket socket;
    private final QueuePairAddress self;
    private final String target;
    private @Nullable ShmChannel channel;
    private @Nullable RingWriter ring;
    private @Nullable ShmMessage offer;
    private int number;
    private long dropped;
    private boolean doorbellOwed;

    OutboundChannel(ShmSockets sockets, ShmDatagramSocket socket, QueuePairAddress self, QueuePairAddress peer) {
        this.sockets = sockets;
        this.socket = socket;
        this.self = self;
        this.peer = peer;
        target = sockets.names.resolve(ShmDatagramSocket.name(peer));
    }

    boolean isOpen() {
        return channel != null;
    }

    /** Creates the shared memory. If that fails, datagrams are lost until a later attempt succeeds. */
    void open(int channelNumber) {
        number = channelNumber;
        dropped = 0;
        offer = new ShmMessage(ShmMessage.Type.OFFER);
        offer.pairs = new ShmMessage.Pairs(self, peer.number());
        offer.number = number;
        try {
            channel = offer.createChannel(sockets.host.randomLong());
            ring = new RingWriter(channel.requestsOut());
        } catch (SystemCallException _) {
            discard();
        }
    }

    /**
     * Returns false if the channel is not open. A datagram that finds the ring full is counted in the channel, for the
     * receiver.
     */
    boolean put(MemorySegment source, long offset, int length, int queueKey) {
        if (channel == null || ring == null) {
            return false;
        }
        if (ring.hasRoom(length)) {
            ring.put(source, offset, length);
            ring.publish(RingEntry.SEND, length, length, 0, queueKey, 0);
        } else {
            channel.publishDropped(++dropped);
        }
        return true;
    }

    /** Sends the offer or a doorbell, as needed. Returns false if the receiver's socket is full. */
    boolean flush() {
        if (channel == null) {
            return true;
        }
        int error = offer == null ? 0 : socket.send(offer, target);
        if (error == 0) {
            closeOffer();
            if (routes == 0) {
                channel.end(Status.PEER_GONE);
            }
            doorbellOwed |= channel.wakePeer(ShmChannel.WAKE_SOCKET | ShmChannel.WAKE_FUTEX);
            error = doorbellOwed ? socket.sendDoorbell(number, target) : 0;
        }
        if (error == Errno.EAGAIN || error == Errno.ETOOMANYREFS) {
            return false;
        }
        doorbellOwed = false;
        if (error != 0 || routes == 0 || channel.peerHasEnded() || channel.hasEnded()) {
            discard();
        }
        return true;
    }

    void discard() {
        closeOffer();
        if (channel != null) {
            channel.unmap();
        }
        channel = null;
        ring = null;
    }

    private void closeOffer() {
        if (offer != null) {
            offer.closeFiles();
            offer = null;
        }
    }
}
