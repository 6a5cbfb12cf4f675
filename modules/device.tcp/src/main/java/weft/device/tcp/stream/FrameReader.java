package weft.device.tcp.stream;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import weft.device.BadBufferException;
import weft.device.tcp.wire.FrameInput;
import weft.device.tcp.wire.Iwarp;
import weft.device.tcp.wire.SocketBuffers;
import weft.device.tcp.wire.TcpPairError;

/**
 * Cuts the incoming bytes into frames.
 *
 * <p>iWARP cannot refuse a message for which no receive is posted, and to stop reading would also hold up the answers
 * to our own operations, and the peer's close. So that message and the peer's later requests go to a backlog, while
 * responses are still handled. Reading stops only when that backlog is full, which the {@link IwarpCredit} prevents.
 */
public final class FrameReader {
    public static final int MAX_BACKLOG = IwarpCredit.SIZE + 2 * SocketBuffers.SIZE;

    private static final int BACKLOG_ENTRY_COST = 64;

    private final FrameInput input;
    private final FrameDispatcher dispatcher;
    private final Placement placement;
    private final ReceiveMatcher arrivals;
    private final ArrayDeque<MemorySegment> backlog = new ArrayDeque<>(0);
    private int backlogBytes;
    private boolean inFrame;
    private int trailer;
    private boolean paused;

    FrameReader(FrameInput input, FrameDispatcher dispatcher, Placement placement, ReceiveMatcher arrivals) {
        this.input = input;
        this.dispatcher = dispatcher;
        this.placement = placement;
        this.arrivals = arrivals;
    }

    /** Whether a message is waiting for a receive. */
    public boolean stalled() {
        return !backlog.isEmpty();
    }

    /** Whether reading has paused because the receives ran out, until the handler has had a chance to post more. */
    public boolean paused() {
        return paused;
    }

    public boolean listening() {
        return !paused && backlogBytes < MAX_BACKLOG;
    }

    /** Handles what has arrived, within bounds, and returns whether there was anything. */
    boolean read() throws TcpPairError {
        long received = input.received();
        int waiting = backlogBytes + input.available();
        paused = false;
        try {
            replay();
            parse();
            boolean moved = backlogBytes + input.available() != waiting;
            if (listening()) {
                input.fill();
                parse();
            }
            return moved || input.received() != received;
        } catch (BadBufferException _) {
            throw dispatcher.onTargetLost();
        } finally {
            input.releaseIfEmpty();
        }
    }

    private void parse() throws TcpPairError {
        while (inFrame ? continueFrame() : beginFrame()) {}
    }

    private boolean beginFrame() throws TcpPairError {
        if (input.available() < Iwarp.STAG || !listening()) {
            return false;
        }
        MemorySegment memory = input.memory();
        int at = input.position();
        int end = Iwarp.LENGTH_BYTES + memory.get(Iwarp.U16, at);
        int control = memory.get(Iwarp.U16, at + Iwarp.CONTROL);
        int header = FrameDispatcher.headerSize(control, end);
        int size = Iwarp.frameSize(end);
        boolean stalls = !stalled() && dispatcher.lacksReceive(control);
        if (stalls && !arrivals.isEmpty()) {
            paused = true;
            return false;
        }
        boolean placedAsItComes = FrameDispatcher.mayBePlacedAsItComes(control, end - header)
                && !stalls
                && !stalled()
                && !input.checksCrc();
        if (input.available() < (placedAsItComes ? header : size)) {
            return false;
        }
        input.checkCrc(size);
        if (stalls || (stalled() && FrameDispatcher.isRequest(memory, at, control, end - header))) {
            backlog.addLast(MemorySegment.ofArray(memory.asSlice(at, size).toArray(ValueLayout.JAVA_BYTE)));
            backlogBytes += size + BACKLOG_ENTRY_COST;
            input.skip(size);
            return true;
        }
        dispatcher.begin(memory, at, control, end - header);
        input.skip(header);
        trailer = size - header - placement.remaining();
        inFrame = true;
        return true;
    }

    private boolean continueFrame() throws TcpPairError {
        if (input.available() == 0) {
            return false;
        }
        input.skip(placement.copy(input.memory(), input.position(), input.available()));
        if (placement.remaining() > 0 || input.available() < trailer) {
            return false;
        }
        input.skip(trailer);
        inFrame = false;
        dispatcher.end();
        return true;
    }

    private void replay() throws TcpPairError {
        while (stalled()) {
            MemorySegment frame = backlog.getFirst();
            int control = frame.get(Iwarp.U16, Iwarp.CONTROL);
            if (dispatcher.lacksReceive(control)) {
                return;
            }
            backlog.removeFirst();
            backlogBytes -= (int) frame.byteSize() + BACKLOG_ENTRY_COST;
            int end = Iwarp.LENGTH_BYTES + frame.get(Iwarp.U16, 0);
            int header = FrameDispatcher.headerSize(control, end);
            dispatcher.begin(frame, 0, control, end - header);
            placement.copy(frame, header, end - header);
            dispatcher.end();
        }
    }
}
