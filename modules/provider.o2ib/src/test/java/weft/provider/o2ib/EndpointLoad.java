package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.random.RandomGenerator;
import weft.fabric.CompletionKind;
import weft.fabric.Endpoint;
import weft.fabric.FabricException;
import weft.provider.o2ib.World.Done;
import weft.provider.o2ib.World.Program;

/** Posts all its messages at once, and checks that the peer's arrive whole and in order. Nothing may fail. */
final class EndpointLoad extends Load {
    private final Endpoint endpoint;
    private final int[] outgoing;
    private final int[] incoming;
    private final boolean holds;
    private final MemorySegment[] buffers;
    private int posted;
    private int sent;
    private int receiving;
    private int received;

    /** One that {@code holds} reads nothing until all its own messages have left. */
    EndpointLoad(
            Program program, RandomGenerator random, Endpoint endpoint, int[] outgoing, int[] incoming, boolean holds) {
        super(program, random);
        this.endpoint = endpoint;
        this.outgoing = outgoing;
        this.incoming = incoming;
        this.holds = holds;
        this.buffers = new MemorySegment[random.nextInt(1, 12)];
        Arrays.setAll(buffers, _ -> MemorySegment.ofArray(new byte[LONGEST]));
    }

    @Override
    void post() {
        while (posted < outgoing.length && endpoint.send(PATTERN, posted, outgoing[posted], posted)) {
            posted++;
        }
        while ((!holds || sent == outgoing.length)
                && receiving < Math.min(incoming.length, received + buffers.length)) {
            endpoint.receive(buffers[receiving % buffers.length], 0, LONGEST, receiving++);
        }
    }

    @Override
    void onDone(Done done) throws FabricException {
        if (done.failure() != null) {
            throw done.failure();
        }
        boolean inOrder = done.kind() == CompletionKind.SENT
                ? done.context() == sent++
                : done.context() == received && done.length() == incoming[received];
        if (!inOrder) {
            throw new AssertionError(done + " is out of order");
        }
        if (done.kind() != CompletionKind.SENT) {
            checkBytes(buffers[received % buffers.length], received++, done.length());
        }
    }

    @Override
    boolean isOver() {
        return sent == outgoing.length && received == incoming.length;
    }
}
