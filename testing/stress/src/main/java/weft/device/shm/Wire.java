package weft.device.shm;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.ReentrantLock;
import weft.linux.Linux;

/**
 * Both ends of one lane of a real channel, each with a mapping of its own. A race takes one and gives it back, since
 * mapping costs far more than racing. Entries carry their number in every field.
 */
final class Wire {
    private static final Queue<Wire> SPARE = new ConcurrentLinkedQueue<>();
    private static final int PAYLOAD = 2 * Long.BYTES;

    final Channel near;
    final Channel far;
    final RingWriter writer;
    final RingReader reader;
    final Poller poller = new Poller(new ReentrantLock(), () -> {});
    private int written;
    private int read;

    private Wire() {
        try {
            int file = Channel.createFile();
            near = Channel.create(file, 1);
            far = Channel.join(file);
            Linux.close(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        writer = new RingWriter(near.requestsOut());
        reader = new RingReader(far.requestsIn());
        new Incoming().activate();
    }

    static Wire take() {
        Wire spare = SPARE.poll();
        return spare != null ? spare : new Wire();
    }

    void giveBack() {
        SPARE.add(this);
    }

    /** Returns false if the lane is full. */
    boolean write() {
        if (!writer.hasRoom(PAYLOAD)) {
            return false;
        }
        int number = ++written;
        writer.putWords(number, number);
        writer.publish(Entry.SEND, PAYLOAD, number, number, number, 0);
        return true;
    }

    /** Consumes an entry, and returns whether it was the one that was due. It loads what is stored last first. */
    boolean read() {
        long number = ++read;
        boolean whole = reader.word(Entry.ADDRESS) == number
                && reader.word(Entry.KEY) == number
                && Entry.length(reader.word(Entry.SHAPE)) == number
                && reader.word(Entry.HEADER + Long.BYTES) == number
                && reader.word(Entry.HEADER) == number;
        reader.consume(Entry.SEND, PAYLOAD);
        reader.show();
        return whole;
    }

    private final class Incoming extends Source {
        Incoming() {
            super(Wire.this.poller);
        }

        @Override
        int poll() {
            return 0;
        }

        @Override
        boolean hasWork() {
            return reader.hasEntry();
        }

        @Override
        Channel channel() {
            return far;
        }

        @Override
        void release() {}
    }
}
