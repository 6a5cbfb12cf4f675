package weft.device.shm;

import org.jspecify.annotations.Nullable;
import weft.device.DatagramPair;
import weft.device.QueuePairAddress;
import weft.device.Status;

/** The channel on which one peer's datagrams arrive. A protocol violation closes this channel, and the pair goes on. */
final class Inlet extends Source {
    private static final int ENTRIES_PER_POLL = 32;

    final QueuePairAddress sender;
    final long token;
    private final ShmDatagramPair pair;
    private final DatagramSocket socket;
    private final Channel channel;
    private final RingReader ring;

    /** Set by the device's thread when it finds the sender's socket gone. */
    volatile boolean orphaned;

    Inlet(ShmDatagramPair pair, DatagramSocket socket, Channel channel, QueuePairAddress sender, long token) {
        super(pair.poller);
        this.pair = pair;
        this.socket = socket;
        this.channel = channel;
        this.sender = sender;
        this.token = token;
        ring = new RingReader(channel.requestsIn());
    }

    @Override
    int poll() {
        if (closed) {
            return 0;
        }
        boolean senderEnded = hasSenderEnded();
        int done = 0;
        for (; done < ENTRIES_PER_POLL && !closed && ring.hasEntry(); done++) {
            deliver();
        }
        if (done > 0) {
            ring.show();
        } else if (senderEnded) {
            close();
        }
        return done;
    }

    private void deliver() {
        int length = Entry.piece(ring.word(Entry.SHAPE));
        if (length > ShmDatagramPair.MTU) {
            close();
            return;
        }
        Receives receives = pair.receives;
        if (pair.hasFailed() || (int) ring.word(Entry.KEY) != pair.queueKey || !receives.findOne()) {
            pair.onDropped();
            ring.consume(0, length);
            return;
        }
        Status failure = receives.fill(ring.payload(length), length, DatagramPair.HEADER, DatagramPair.HEADER + length);
        ring.consume(0, length);
        if (failure == null) {
            pair.handler.onDatagram(
                    receives.take(), length, sender.gidHigh(), sender.gidLow(), sender.lid(), sender.number());
        } else {
            pair.failReceive(failure);
        }
    }

    /** How many datagrams the sender says that it had no room for. For any thread. */
    long droppedBySender() {
        return channel.peerDropped();
    }

    private boolean hasSenderEnded() {
        return orphaned || channel.peerHasEnded();
    }

    @Override
    boolean hasWork() {
        return !closed && (ring.hasEntry() || hasSenderEnded());
    }

    @Override
    @Nullable
    Channel channel() {
        return closed ? null : channel;
    }

    void close() {
        if (!closed) {
            closed = true;
            channel.end(Status.PEER_GONE);
            socket.forget(this);
            poller.retire(this);
        }
    }

    @Override
    void release() {
        channel.unmap();
    }
}
