package weft.rpc.transport;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import weft.device.BufferAccess;

/** What both sides keep of a call: its id and deadline, and the payload that is on its way, if that is a long one. */
public abstract class Call {
    public long id;
    public long started;
    public long deadline;

    /** This side's memory for the payload. */
    public MemorySegment memory = MemorySegment.NULL;

    public int length;
    public int moved;

    public void beginTransfer(MemorySegment payload, int size) {
        memory = payload;
        length = size;
        moved = 0;
    }

    /** Copies a frame of the payload into place, and returns whether it was the last. */
    public boolean receive(Frame frame) throws ProtocolException {
        Frame.require(frame.value == moved && frame.bodyLength <= length - moved, "data out of place");
        MemorySegment.copy(frame.segment, frame.body, memory, moved, frame.bodyLength);
        BufferAccess.raiseFault(memory);
        moved += frame.bodyLength;
        return moved == length;
    }
}
