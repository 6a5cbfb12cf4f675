package weft.device.tcp.stream;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import weft.base.collections.Fifo;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.internal.KeyedMemory;
import weft.device.tcp.memory.TcpRegion;
import weft.device.tcp.memory.TcpRegionTable;
import weft.device.tcp.wire.FrameOutput;
import weft.device.tcp.wire.Iwarp;
import weft.device.tcp.wire.TcpPairError;
import weft.device.tcp.wire.Termination;

/** Answers the peer's reads and atomics, in order. An atomic runs on arrival, and a read when the output has room. */
final class IwarpResponder {
    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();

    private final TcpRegionTable regions;
    private final FrameOutput output;
    private final Fifo<Answer> answers = new Fifo<>(Answer::new);
    private int requests;
    private int atomicSequence;
    private int dataAnswers;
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

    IwarpResponder(TcpRegionTable regions, FrameOutput output) {
        this.regions = regions;
        this.output = output;
    }

    boolean pending() {
        return answers.size() > 0;
    }

    /** Whether more than fences are waiting. */
    boolean owesData() {
        return dataAnswers > 0;
    }

    boolean midMessage() {
        return offset > 0;
    }

    void onReadRequest(int sequence, MemorySegment frame, long body) throws TcpPairError {
        Answer answer = admit(sequence);
        answer.atomic = false;
        answer.tag = frame.get(Iwarp.I32, body);
        answer.value = frame.get(Iwarp.I64, body + 4);
        answer.length = frame.get(Iwarp.I32, body + 12);
        answer.key = frame.get(Iwarp.I32, body + 16);
        answer.address = frame.get(Iwarp.I64, body + 20);
        if (answer.length < 0) {
            throw Termination.READ_BOUNDS.found();
        }
        enqueue(answer);
    }

    void onAtomicRequest(int sequence, MemorySegment frame, long body) throws TcpPairError {
        Answer answer = admit(sequence);
        int opcode = frame.get(Iwarp.I32, body) & Iwarp.OPCODE_MASK;
        if (opcode != Iwarp.FETCH_ADD && opcode != Iwarp.COMPARE_SWAP) {
            throw Termination.OPCODE.found();
        }
        long address = frame.get(Iwarp.I64, body + 12);
        if (address % Long.BYTES != 0) {
            throw Termination.MISALIGNED.found();
        }
        TcpRegion region = regions.find(frame.get(Iwarp.I32, body + 8), address, Long.BYTES, KeyedMemory.ATOMIC);
        region.enter(Termination.READ_KEY);
        try {
            answer.value = update(region.segment(), address - region.address(), opcode, frame, body + 20);
        } catch (BadBufferException _) {
            throw Termination.READ_KEY.found();
        } finally {
            region.leave();
        }
        answer.atomic = true;
        answer.tag = frame.get(Iwarp.I32, body + 4);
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
        long data = frame.get(Iwarp.I64, operands);
        long mask = frame.get(Iwarp.I64, operands + 8);
        if (opcode == Iwarp.FETCH_ADD) {
            return ((old & ~mask) + (data & ~mask)) ^ ((old ^ data) & mask);
        }
        boolean equal = ((old ^ frame.get(Iwarp.I64, operands + 16)) & frame.get(Iwarp.I64, operands + 24)) == 0;
        return equal ? (old & ~mask) | (data & mask) : old;
    }

    private Answer admit(int sequence) throws TcpPairError {
        if (sequence != ++requests || answers.size() == Iwarp.READ_WINDOW) {
            throw Termination.SEQUENCE.found();
        }
        return answers.next();
    }

    private void enqueue(Answer answer) {
        answers.add();
        dataAnswers += answer.isFence() ? 0 : 1;
    }

    /** Frames as much of the oldest answer as there is room for. */
    void answer() throws TcpPairError {
        if (answers.get(0).length == 0) {
            answerWithoutData();
            return;
        }
        Answer read = answers.get(0);
        TcpRegion region = regions.find(read.key, read.address, read.length, KeyedMemory.READ);
        region.enter(Termination.READ_KEY);

        try {
            do {
                int length = output.fit(read.length - offset);
                output.tagged(Iwarp.READ_RESPONSE, offset + length == read.length, read.tag, read.value + offset)
                        .payload(region.segment(), read.address - region.address() + offset, length)
                        .seal();
                offset += length;
            } while (offset < read.length && output.hasRoom());
        } catch (BadBufferException _) {

            throw Termination.READ_KEY.found();
        } finally {
            region.leave();
        }
        if (offset == read.length) {
            retire();
        }
    }

    /** Frames the answers that need no region, up to the first answer that needs one. */
    void answerWithoutData() {
        while (pending() && answers.get(0).length == 0) {
            Answer answer = answers.get(0);
            if (answer.atomic) {
                output.untagged(Iwarp.ATOMIC_RESPONSE, true, Iwarp.ATOMIC_RESPONSE_QUEUE, ++atomicSequence, 0)
                        .putInt(answer.tag)
                        .putLong(answer.value)
                        .seal();
            } else {
                output.tagged(Iwarp.READ_RESPONSE, true, answer.tag, answer.value)
                        .seal();
            }
            retire();
        }
    }

    private void retire() {
        dataAnswers -= answers.get(0).isFence() ? 0 : 1;
        answers.removeFirst();
        offset = 0;
    }
}
