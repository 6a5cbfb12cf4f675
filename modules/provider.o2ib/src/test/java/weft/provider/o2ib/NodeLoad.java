package weft.provider.o2ib;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.random.RandomGenerator;
import weft.device.Access;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.provider.o2ib.World.Done;
import weft.provider.o2ib.World.Program;
import weft.provider.o2ib.lnet.LNetNode;
import weft.provider.o2ib.lnet.LNetPeer;

/** Posts PUTs and GETs all at once, with no connection yet, and checks that each completes once and rightly. */
final class NodeLoad extends Load {
    private static final int PUTS = 1;
    private static final int GETS = 2;
    private static final long WINDOW = -1;

    private final LNetPeer peer;
    private final int[] lengths;
    private final boolean mayFail;
    private final Map<Long, MemorySegment> pending = new HashMap<>();
    private final MemorySegment written = MemorySegment.ofArray(new byte[(int) PATTERN.byteSize()]);
    private int posted;

    /** The other side, whose window shows what an ACK promises. */
    NodeLoad other = this;

    NodeLoad(Program program, RandomGenerator random, Address other, int[] lengths, boolean mayFail)
            throws FabricException {
        super(program, random);
        this.lengths = lengths;
        this.mayFail = mayFail;
        LNetNode node = program.node(987);
        node.openWindow(PUTS, 0, -1, written, Set.of(Access.REMOTE_WRITE), WINDOW);
        node.openWindow(GETS, 0, -1, PATTERN, Set.of(Access.REMOTE_READ), WINDOW);
        this.peer = node.peer(other);
    }

    @Override
    void post() {
        for (; posted < lengths.length; posted++) {
            int length = lengths[posted];
            int choice = random.nextInt(3);
            MemorySegment buffer = choice == 0 ? MemorySegment.ofArray(new byte[length]) : PATTERN.asSlice(posted);
            boolean taken = switch (choice) {
                case 0 -> peer.get(GETS, 0, posted, buffer, 0, length, posted);
                case 1 -> peer.put(PUTS, 0, posted, 0, buffer, 0, length, posted);
                default -> peer.putAcknowledged(PUTS, 0, posted, 0, buffer, 0, length, posted);
            };
            if (!taken) {
                return;
            }
            pending.put((long) posted, buffer);
        }
    }

    @Override
    void onDone(Done done) throws FabricException {
        MemorySegment buffer = Objects.requireNonNull(pending.remove(done.context()), "it has completed before");
        if (done.failure() == null) {
            assertThat(done.length()).isEqualTo(lengths[(int) done.context()]);
            checkBytes(buffer, (int) done.context(), done.length());
        } else if (!mayFail) {
            throw done.failure();
        }
        if (done.kind() == CompletionKind.WRITTEN) {
            checkBytes(other.written.asSlice(done.context()), (int) done.context(), done.length());
        }
    }

    @Override
    boolean isOver() {
        return posted == lengths.length && pending.isEmpty();
    }
}
