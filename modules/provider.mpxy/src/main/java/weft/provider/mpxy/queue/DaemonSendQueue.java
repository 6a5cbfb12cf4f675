package weft.provider.mpxy.queue;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.ProtectionDomain;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.runtime.DaemonCounter;
import weft.provider.mpxy.runtime.DaemonRuntime;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixRing;
import weft.provider.mpxy.wire.MixRings;

/**
 * A queue pair's sends, writes and reads. A long write or read is cut into segments, of which a bounded number are on
 * their way at once. A send, and a write with immediate data, stay whole: the receiver is told their length.
 *
 * <p>Each field of a slot is read once, and checked before it is used. A post completes once, with its last piece.
 */
final class DaemonSendQueue {
    private final DaemonRuntime runtime;
    private final DaemonQueuePair owner;
    private final ReliablePair device;
    private final MemorySegment slots;
    private final MixRing ring;
    // Needed for payloads that the client posts inline but that exceed the device's inline limit.
    private final @Nullable MemoryRegion registeredSlots;
    private final int threshold;
    private final int longest;
    private final int segmentBytes;
    private final long mostBytes;
    private final int mostReads;
    private final int writeRate;
    private final int readRate;
    private final @Nullable Piece[] pieces;
    private final Work work = new Work();
    private long posted;
    private long finished;
    private long bytesInFlight;
    private int readsInFlight;
    private int unsignalled;
    private long unsignalledBytes;
    private boolean cutting;
    private @Nullable Status firstError;

    /** The post that is being cut. */
    private static final class Work {
        long id;
        int opcode;
        boolean signalled;
        int immediate;
        long remoteAddress;
        int remoteKey;

        @Nullable
        DaemonRegion region;

        long offset;
        int length;
        int left;
    }

    /** One post to the device. */
    private static final class Piece {
        long workId;
        boolean last;
        boolean report;
        boolean read;
        int bytes;
        int total;

        @Nullable
        DaemonRegion region;
    }

    DaemonSendQueue(
            DaemonRuntime runtime, DaemonQueuePair owner, ReliablePair device, ProtectionDomain domain, MixRings rings)
            throws DeviceException {
        Config config = runtime.config;
        this.runtime = runtime;
        this.owner = owner;
        this.device = device;
        this.slots = rings.memory();
        this.ring = rings.sends();
        this.threshold = config.get(Option.BUFFER_INLINE_THRESHOLD);
        this.longest = owner.port.longestMessage();
        this.segmentBytes = config.get(Option.BUFFER_SEGMENT_SIZE);
        this.mostBytes = (long) config.get(Option.BUFFER_POOL_MB) << 20;
        this.mostReads = config.get(Option.MCM_RR_MAX_PENDING);
        this.writeRate = config.get(Option.MCM_RW_SIGNAL_RATE);
        this.readRate = Math.min(config.get(Option.MCM_RR_SIGNAL_RATE), mostReads);
        this.pieces = new Piece[rings.sendDepth()];
        this.registeredSlots = threshold > device.inlineLimit() ? domain.register(slots, Set.of()) : null;
    }

    boolean canPost() {
        return (cutting || ring.isReady()) && stall() == null;
    }

    private @Nullable DaemonCounter stall() {
        if (posted - finished == pieces.length) {
            return DaemonCounter.MX_WR_STALL;
        }
        if (bytesInFlight >= mostBytes) {
            return DaemonCounter.MX_MR_STALL;
        }
        return readsInFlight >= mostReads ? DaemonCounter.MX_RR_STALL : null;
    }

    /** Posts at most {@code share} pieces, and returns their count. */
    int post(int share) throws ProtocolException {
        int count = 0;
        for (; count < share && canPost(); count++) {
            if (!cutting) {
                take();
            }
            postPiece();
        }
        DaemonCounter stall = count == 0 ? null : stall();
        if (stall != null) {
            runtime.count(stall);
        }
        return count;
    }

    private void take() throws ProtocolException {
        long slot = ring.slot();
        boolean inline = (slots.get(JAVA_BYTE, slot + Mix.FLAGS_AT) & Mix.INLINE) != 0;
        int length = slots.get(JAVA_INT, slot + MixRings.LENGTH);
        int opcode = slots.get(JAVA_INT, slot + MixRings.OPCODE);
        boolean immediate = opcode == MixRings.WRITE_WITH_IMMEDIATE || opcode == MixRings.SEND_WITH_IMMEDIATE;
        if (opcode < 0
                || opcode > MixRings.READ
                || (inline && opcode == MixRings.READ)
                || (immediate && !owner.port.adapter.limits().immediateData())) {
            throw new ProtocolException("the opcode " + opcode + " is not possible here");
        }
        if (length < 0 || length > (inline ? threshold : longest)) {
            throw new ProtocolException("it posted " + length + " bytes, of " + (inline ? threshold : longest));
        }
        work.offset = inline || length == 0 ? slot + MixRings.PAYLOAD : slots.get(JAVA_LONG, slot + MixRings.OFFSET);
        work.region = inline || length == 0
                ? null
                : owner.region(slots.get(JAVA_INT, slot + MixRings.KEY), work.offset, length);
        work.id = slots.get(JAVA_LONG, slot + MixRings.WORK_ID);
        work.opcode = opcode;
        work.signalled = (slots.get(JAVA_INT, slot + MixRings.SEND_FLAGS) & MixRings.SIGNALLED) != 0;
        work.immediate = slots.get(JAVA_INT, slot + MixRings.IMMEDIATE);
        work.remoteAddress = slots.get(JAVA_LONG, slot + MixRings.REMOTE_ADDRESS);
        work.remoteKey = slots.get(JAVA_INT, slot + MixRings.REMOTE_KEY);
        work.length = length;
        work.left = length;
        ring.advance();
        cutting = true;
        if (work.region != null) {
            work.region.posts++;
        }
        runtime.count(
                switch (opcode) {
                    case MixRings.READ -> DaemonCounter.MX_READ;
                    case MixRings.WRITE, MixRings.WRITE_WITH_IMMEDIATE ->
                        inline ? DaemonCounter.MX_WRITE_INLINE : DaemonCounter.MX_WRITE;
                    default -> inline ? DaemonCounter.MX_SEND_INLINE : DaemonCounter.MX_SEND;
                });
    }

    private void postPiece() throws ProtocolException {
        boolean read = work.opcode == MixRings.READ;
        boolean divisible = work.region != null && (read || work.opcode == MixRings.WRITE);
        int bytes = divisible ? Math.min(work.left, segmentBytes) : work.left;
        boolean last = bytes == work.left;
        unsignalled++;
        unsignalledBytes += bytes;
        // Whatever limit stalls the queue, a signalled piece is among those that fill it.
        boolean signal = (last && (work.signalled || work.region != null || read))
                || (divisible && unsignalled >= (read ? readRate : writeRate))
                || unsignalled > pieces.length / 2
                || unsignalledBytes > mostBytes / 2;
        if (!postToDevice(bytes, signal ? Post.SIGNALLED : 0)) {
            throw new ProtocolException("the device refused a post within its depth");
        }
        Piece piece = piece(++posted);
        piece.workId = work.id;
        piece.last = last;
        piece.report = work.signalled;
        piece.read = read;
        piece.bytes = bytes;
        piece.total = work.length;
        piece.region = last ? work.region : null;
        bytesInFlight += bytes;
        readsInFlight += read ? 1 : 0;
        work.offset += bytes;
        work.remoteAddress += bytes;
        work.left -= bytes;
        cutting = !last;
        if (signal && !divisible) {
            // A device may confirm a batch as a whole, and a later message in it may wait long for its receive.
            device.flush();
        }
        if (signal) {
            unsignalled = 0;
            unsignalledBytes = 0;
        }
        if (divisible) {
            runtime.count(read ? DaemonCounter.MX_READ_SEG : DaemonCounter.MX_WRITE_SEG);
        }
    }

    private boolean postToDevice(int bytes, int signal) {
        long id = posted + 1;
        DaemonRegion region = work.region;
        MemorySegment local = region == null ? slots : region.memory;
        int flags = signal;
        int key = MemoryRegion.NO_KEY;
        if (region != null) {
            key = region.region.localKey();
        } else if (registeredSlots != null && bytes > device.inlineLimit()) {
            key = registeredSlots.localKey();
        } else if (bytes > 0) {
            flags |= Post.INLINE;
        }
        if (work.opcode == MixRings.WRITE_WITH_IMMEDIATE || work.opcode == MixRings.SEND_WITH_IMMEDIATE) {
            flags |= Post.IMMEDIATE;
        }
        return switch (work.opcode) {
            case MixRings.READ ->
                device.read(id, local, work.offset, bytes, key, work.remoteAddress, work.remoteKey, flags);
            case MixRings.WRITE, MixRings.WRITE_WITH_IMMEDIATE ->
                device.write(
                        id, local, work.offset, bytes, key, work.remoteAddress, work.remoteKey, flags, work.immediate);
            default -> device.send(id, local, work.offset, bytes, key, flags, work.immediate);
        };
    }

    /** Finishes a piece, which failed unless the status is null. All earlier pieces succeeded. */
    void onDone(long number, @Nullable Status status) {
        while (finished < number) {
            Piece piece = piece(++finished);
            bytesInFlight -= piece.bytes;
            readsInFlight -= piece.read ? 1 : 0;
            if (finished == number && firstError == null) {
                firstError = status;
            }
            release(piece);
            if (piece.last && firstError != null) {
                owner.complete(MixRings.SEND_FAILED, piece.workId, 0, 0, firstError);
                firstError = null;
            } else if (piece.last && piece.report) {
                owner.complete(MixRings.SENT, piece.workId, piece.total, 0, Status.FLUSHED);
            }
        }
    }

    private Piece piece(long number) {
        int index = (int) (number % pieces.length);
        Piece piece = pieces[index];
        if (piece == null) {
            piece = new Piece();
            pieces[index] = piece;
        }
        return piece;
    }

    private static void release(Piece piece) {
        if (piece.region != null) {
            piece.region.posts--;
            piece.region = null;
        }
    }

    /** Call this after closing the device's queue pair. */
    void close() {
        while (finished < posted) {
            release(piece(++finished));
        }
        if (cutting && work.region != null) {
            work.region.posts--;
        }
        if (registeredSlots != null) {
            registeredSlots.close();
        }
    }
}
