package weft.device.shm.queue;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.ReentrantLock;
import weft.device.Host;
import weft.device.shm.ring.FrameRingReader;
import weft.device.shm.ring.FrameRingWriter;
import weft.device.shm.ring.RingEntry;
import weft.device.shm.ring.RingReader;
import weft.device.shm.ring.RingWriter;
import weft.device.shm.ring.ShmChannel;
import weft.linux.Linux;

/**
 * Both ends of one lane of a real channel, each with a mapping of its own. A race takes one and gives it back, since
 * mapping costs far more than racing. Entries carry their number in every field.
 */
final class RingEnds {
    private static final Queue<RingEnds> SPARE = new ConcurrentLinkedQueue<>();
    private static final Host HOST = Host.system();
    private static final int FRAME = 200;
    private static final int PAYLOAD = 2 * Long.BYTES;

    final ShmChannel near;
    final ShmChannel far;
    final RingWriter writer;
    final RingReader reader;
    final FrameRingWriter frameWriter;
    final FrameRingReader frameReader;
    final ShmWorkQueue poller = new ShmWorkQueue(HOST, new ReentrantLock(), () -> {});
    private final MemorySegment outgoing = MemorySegment.ofArray(new byte[FRAME]);
    private final MemorySegment incoming = MemorySegment.ofArray(new byte[FRAME]);
    private int framesWritten;
    private int framesRead;
    private int written;
    private int read;

    private RingEnds() {
        try {
            int file = ShmChannel.createFile();
            near = ShmChannel.create(file, 1);
            far = ShmChannel.join(file);
            Linux.close(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        writer = new RingWriter(near.requestsOut());
        reader = new RingReader(far.requestsIn());
        frameWriter = new FrameRingWriter(near.framesOut());
        frameReader = new FrameRingReader(far.framesIn());
        new Incoming().activate();
    }

    static RingEnds take() {
        RingEnds spare = SPARE.poll();
        return spare != null ? spare : new RingEnds();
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
        writer.publish(RingEntry.SEND, PAYLOAD, number, number, number, 0);
        return true;
    }

    /** Consumes an entry, and returns whether it was the one that was due. It loads what is stored last first. */
    boolean read() {
        long number = ++read;
        boolean whole = reader.word(RingEntry.ADDRESS) == number
                && reader.word(RingEntry.KEY) == number
                && RingEntry.length(reader.word(RingEntry.SHAPE)) == number
                && reader.word(RingEntry.HEADER + Long.BYTES) == number
                && reader.word(RingEntry.HEADER) == number;
        reader.consume(RingEntry.SEND, PAYLOAD);
        reader.publishPosition();
        return whole;
    }

    void writeFrame() {
        int number = ++framesWritten;
        if (!frameWriter.fits(FRAME) && !frameWriter.findRoom(FRAME)) {
            throw new IllegalStateException("an empty ring has no room");
        }
        frameWriter.put(0, outgoing.fill((byte) number), 0, FRAME);
        frameWriter.publish(FRAME, number);
    }

    /** Consumes a frame, and returns whether it was the one that was due, whole and with no header after it. */
    boolean readFrame() {
        int number = ++framesRead;
        boolean whole = frameReader.next() == FRAME && frameReader.tag() == number;
        frameReader.get(0, incoming, 0, FRAME);
        frameReader.consume();
        whole &= !frameReader.hasHeader() && incoming.get(JAVA_BYTE, FRAME - 1) == (byte) number;
        frameReader.publish();
        return whole && incoming.get(JAVA_BYTE, 0) == (byte) number;
    }

    /** Has both ends say that they are awake, so that a writer skips its fence, and the reader then take that back. */
    void beAwakeForAWhile() {
        far.disarm();
        for (int i = 0; i < ShmChannel.EVENTS_UNTIL_AWAKE; i++) {
            far.wakePeer(0);
            near.wakePeer(0);
        }
        far.arm(0);
    }

    private final class Incoming extends Pollable {
        Incoming() {
            super(RingEnds.this.poller);
        }

        @Override
        public int poll() {
            return 0;
        }

        @Override
        public boolean hasWork() {
            return reader.hasEntry() || frameReader.hasHeader();
        }

        @Override
        public ShmChannel channel() {
            return far;
        }

        @Override
        public void release() {}
    }
}
