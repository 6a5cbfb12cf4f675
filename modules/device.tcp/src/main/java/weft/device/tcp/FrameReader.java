package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import weft.device.BadBufferException;

/**
 * Cuts the incoming bytes into frames.
 *
 * <p>iWARP cannot refuse a message for which no receive is posted, and to stop reading would also hold up the answers to
 * our own operations, and the peer's close. So from such a message on, the peer's requests are set aside while answers
 * pass. Reading stops only when that backlog is full, which the {@link Window} prevents.
 */
final class FrameReader {
    static final int MAX_BACKLOG = Window.SIZE + 2 * Buffers.SIZE;

    private static final int BACKLOG_ENTRY_COST = 64;

    private final Inbox inbox;
    private final Dispatcher dispatcher;
    private final Placement placement;
    private final Arrivals arrivals;
    private final ArrayDeque<MemorySegment> backlog = new ArrayDeque<>(0);
    private int backlogBytes;
    private boolean inFrame;
    private int trailer;
    private boolean paused;

    FrameReader(Inbox inbox, Dispatcher dispatcher, Placement placement, Arrivals arrivals) {
        this.inbox = inbox;
        this.dispatcher = dispatcher;
        this.placement = placement;
        this.arrivals = arrivals;
    }

    /** Whether a message is waiting for a receive. */
    boolean stalled() {
        return !backlog.isEmpty();
    }

    /** Whether the receives ran out with completions unreported. Their handler may well post more. */
    boolean paused() {
        return paused;
    }

    boolean listening() {
        return !paused && backlogBytes < MAX_BACKLOG;
    }

    /** Handles what has arrived, within bounds, and returns whether there was anything. */
    boolean read() throws Breakage {
        long received = inbox.received();
        int waiting = backlogBytes + inbox.available();
        paused = false;
        try {
            replay();
            parse();
            boolean moved = backlogBytes + inbox.available() != waiting;
            if (listening()) {
                inbox.fill();
                parse();
            }
            return moved || inbox.received() != received;
        } catch (BadBufferException _) {
            throw dispatcher.onTargetLost();
        } finally {
            inbox.releaseIfEmpty();
        }
    }

    private void parse() throws Breakage {
        while (inFrame ? continueFrame() : beginFrame()) {}
    }

    private boolean beginFrame() throws Breakage {
        if (inbox.available() < Wire.STAG || !listening()) {
            return false;
        }
        MemorySegment memory = inbox.memory();
        int at = inbox.position();
        int end = Wire.LENGTH_BYTES + memory.get(Wire.U16, at);
        int control = memory.get(Wire.U16, at + Wire.CONTROL);
        int header = Dispatcher.headerSize(control, end);
        int size = Wire.frameSize(end);
        boolean stalls = !stalled() && dispatcher.lacksReceive(control);
        if (stalls && !arrivals.isEmpty()) {
            paused = true;
            return false;
        }
        boolean placedAsItComes = Dispatcher.carriesData(control) && !stalls && !stalled() && !inbox.checksCrc();
        if (inbox.available() < (placedAsItComes ? header : size)) {
            return false;
        }
        inbox.checkCrc(size);
        if (stalls || (stalled() && Dispatcher.isRequest(memory, at, control, end - header))) {
            backlog.addLast(MemorySegment.ofArray(memory.asSlice(at, size).toArray(ValueLayout.JAVA_BYTE)));
            backlogBytes += size + BACKLOG_ENTRY_COST;
            inbox.skip(size);
            return true;
        }
        dispatcher.begin(memory, at, control, end - header);
        inbox.skip(header);
        trailer = size - header - placement.remaining();
        inFrame = true;
        return true;
    }

    private boolean continueFrame() throws Breakage {
        if (inbox.available() == 0) {
            return false;
        }
        inbox.skip(placement.copy(inbox.memory(), inbox.position(), inbox.available()));
        if (placement.remaining() > 0 || inbox.available() < trailer) {
            return false;
        }
        inbox.skip(trailer);
        inFrame = false;
        dispatcher.end();
        return true;
    }

    private void replay() throws Breakage {
        while (stalled()) {
            MemorySegment frame = backlog.getFirst();
            int control = frame.get(Wire.U16, Wire.CONTROL);
            if (dispatcher.lacksReceive(control)) {
                return;
            }
            backlog.removeFirst();
            backlogBytes -= (int) frame.byteSize() + BACKLOG_ENTRY_COST;
            int end = Wire.LENGTH_BYTES + frame.get(Wire.U16, 0);
            int header = Dispatcher.headerSize(control, end);
            dispatcher.begin(frame, 0, control, end - header);
            placement.copy(frame, header, end - header);
            dispatcher.end();
        }
    }
}
