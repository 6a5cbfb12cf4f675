package weft.device.shm.datagram;

import org.jspecify.annotations.Nullable;
import weft.device.DatagramPair;
import weft.device.QueuePairAddress;
import weft.device.Status;
import weft.device.shm.queue.Pollable;
import weft.device.shm.queue.ShmReceiveQueue;
import weft.device.shm.ring.RingEntry;
import weft.device.shm.ring.RingReader;
import weft.device.shm.ring.ShmChannel;

/** The channel on which one peer's datagrams arrive. A protocol violation closes this channel, and the pair goes on. */
final class InboundChannel extends Pollable {
    private static final int ENTRIES_PER_POLL = 32;

    final QueuePairAddress sender;
    final long token;
    private final ShmDatagramPair pair;
    private final ShmDatagramSocket socket;
    private final ShmChannel channel;
    private final RingReader ring;

    /** Set by the device's thread when it finds the sender's socket gone. */
    volatile boolean orphaned;

    InboundChannel(
            ShmDatagramPair pair, ShmDatagramSocket socket, ShmChannel channel, QueuePairAddress sender, long token) {
        super(pair.workQueue);
        this.pair = pair;
        this.socket = socket;
        this.channel = channel;
        this.sender = sender;
        this.token = token;
        ring = new RingReader(channel.requestsIn());
    }

    @Override
    public int poll() {
        if (closed) {
            return 0;
        }
        boolean senderEnded = hasSenderEnded();
        int done = 0;
        for (; done < ENTRIES_PER_POLL && !closed && ring.hasEntry(); done++) {
            deliver();
        }
        if (done > 0) {
            ring.publishPosition();
        } else if (senderEnded) {
            close();
        }
        return done;
    }

    private void deliver() {
        int length = RingEntry.piece(ring.word(RingEntry.SHAPE));
        if (length > ShmDatagramPair.MTU) {
            close();
            return;
        }
        ShmReceiveQueue receives = pair.receives;
        if (pair.hasFailed() || (int) ring.word(RingEntry.KEY) != pair.queueKey || !receives.findOne()) {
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
    public boolean hasWork() {
        return !closed && (ring.hasEntry() || hasSenderEnded());
    }

    @Override
    public @Nullable ShmChannel channel() {
        return closed ? null : channel;
    }

    void close() {
        if (!closed) {
            closed = true;
            channel.end(Status.PEER_GONE);
            socket.forget(this);
            workQueue.retire(this);
        }
    }

    @Override
    public void release() {
        channel.unmap();
    }
}
