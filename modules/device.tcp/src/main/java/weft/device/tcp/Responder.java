package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import weft.device.Access;
import weft.device.BadBufferException;
import weft.device.BufferAccess;

/** Answers the peer's reads and atomics, in order. An atomic is done on arrival; a read when there is room to send it. */
final class Responder {
    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();

    private final Domain domain;
    private final Outbox outbox;
    private final ArrayDeque<Answer> answers = new ArrayDeque<>(4);
    private final ArrayDeque<Answer> spare = new ArrayDeque<>(4);
    private int requests;
    private int atomicSequence;
    private int substantial;
    private int offset;

    private static final class Answer {
        boolean atomic;

        /** The sink's tag, or the atomic's request identifier. */
        int tag;

        /** The sink's offset, or the word's old value. */
        long value;

        int length;
        int key;
        long address;

        boolean isFence() {
            return !atomic && length == 0;
        }
    }

    Responder(Domain domain, Outbox outbox) {
        this.domain = domain;
        this.outbox = outbox;
    }

    boolean pending() {
        return !answers.isEmpty();
    }

    /** Whether more than fences are waiting. */
    boolean owesData() {
        return substantial > 0;
    }

    boolean midMessage() {
        return offset > 0;
    }

    void onReadRequest(int sequence, MemorySegment frame, long body) throws Breakage {
        Answer answer = admit(sequence);
        answer.atomic = false;
        answer.tag = frame.get(Wire.I32, body);
        answer.value = frame.get(Wire.I64, body + 4);
        answer.length = frame.get(Wire.I32, body + 12);
        answer.key = frame.get(Wire.I32, body + 16);
        answer.address = frame.get(Wire.I64, body + 20);
        if (answer.length < 0) {
            throw Termination.READ_BOUNDS.found();
        }
        enqueue(answer);
    }

    void onAtomicRequest(int sequence, MemorySegment frame, long body) throws Breakage {
        Answer answer = admit(sequence);
        int opcode = frame.get(Wire.I32, body) & Wire.OPCODE_MASK;
        if (opcode != Wire.FETCH_ADD && opcode != Wire.COMPARE_SWAP) {
            throw Termination.OPCODE.found();
        }
        long address = frame.get(Wire.I64, body + 12);
        if (address % Long.BYTES != 0) {
            throw Termination.MISALIGNED.found();
        }
        Region region = domain.find(frame.get(Wire.I32, body + 8), address, Long.BYTES, Access.REMOTE_ATOMIC);
        region.enter(Termination.READ_KEY);
        try {
            answer.value = update(region.segment(), address - region.address(), opcode, frame, body + 20);
        } catch (BadBufferException _) {
            throw Termination.READ_KEY.found();
        } finally {
            region.leave();
        }
        answer.atomic = true;
        answer.tag = frame.get(Wire.I32, body + 4);
        answer.length = 0;
        enqueue(answer);
    }

    /** Does an atomic, and returns the word's old value. */
    private static long update(MemorySegment memory, long at, int opcode, MemorySegment frame, long operands) {
        try {
            long old;
            do {
                old = (long) WORD.getVolatile(memory, at);
                BufferAccess.raiseFault(memory); // The JVM may not survive a fault in the compare-and-swap.
            } while (!WORD.compareAndSet(memory, at, old, apply(opcode, old, frame, operands)));
            BufferAccess.raiseFault(memory);
            return old;
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, memory);
        }
    }

    /** RFC 7306 section 5.1. In an addition the mask's bits mark the tops of fields, out of which nothing carries. */
    private static long apply(int opcode, long old, MemorySegment frame, long operands) {
        long data = frame.get(Wire.I64, operands);
        long mask = frame.get(Wire.I64, operands + 8);
        if (opcode == Wire.FETCH_ADD) {
            return ((old & ~mask) + (data & ~mask)) ^ ((old ^ data) & mask);
        }
        boolean equal = ((old ^ frame.get(Wire.I64, operands + 16)) & frame.get(Wire.I64, operands + 24)) == 0;
        return equal ? (old & ~mask) | (data & mask) : old;
    }

    private Answer admit(int sequence) throws Breakage {
        if (sequence != ++requests || answers.size() == Wire.READ_WINDOW) {
            throw Termination.SEQUENCE.found();
        }
        return spare.isEmpty() ? new Answer() : spare.removeLast();
    }

    private void enqueue(Answer answer) {
        answers.addLast(answer);
        substantial += answer.isFence() ? 0 : 1;
    }

    /** Frames as much of the oldest answer as there is room for. */
    void answer() throws Breakage {
        if (answers.getFirst().length == 0) {
            answerBriefly();
            return;
        }
        Answer read = answers.getFirst();
        Region region = domain.find(read.key, read.address, read.length, Access.REMOTE_READ);
        region.enter(Termination.READ_KEY);

        try {
            do {
                int length = outbox.fit(read.length - offset);
                outbox.tagged(Wire.READ_RESPONSE, offset + length == read.length, read.tag, read.value + offset)
                        .payload(region.segment(), read.address - region.address() + offset, length)
                        .seal();
                offset += length;
            } while (offset < read.length && outbox.hasRoom());
        } catch (BadBufferException _) {

            throw Termination.READ_KEY.found();
        } finally {
            region.leave();
        }
        if (offset == read.length) {
            retire();
        }
    }

    /** Frames the answers that need no region, up to the first that does. */
    void answerBriefly() {
        while (pending() && answers.getFirst().length == 0) {
            Answer answer = answers.getFirst();
            if (answer.atomic) {
                outbox.untagged(Wire.ATOMIC_RESPONSE, true, Wire.ATOMIC_RESPONSE_QUEUE, ++atomicSequence, 0)
                        .putInt(answer.tag)
                        .putLong(answer.value)
                        .seal();
            } else {
                outbox.tagged(Wire.READ_RESPONSE, true, answer.tag, answer.value)
                        .seal();
            }
            retire();
        }
    }

    private void retire() {
        Answer answer = answers.removeFirst();
        substantial -= answer.isFence() ? 0 : 1;
        spare.addLast(answer);
        offset = 0;
    }
}
