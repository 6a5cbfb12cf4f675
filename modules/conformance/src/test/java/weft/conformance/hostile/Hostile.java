package weft.conformance.hostile;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import weft.device.Access;
import weft.fabric.Address;
import weft.fabric.Capability;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.RemoteRegion;

/**
 * The hostile process. For each line of "ADDRESS KIND" it makes an honest connection, scribbles between its operations,
 * and answers with its count of writes.
 */
public final class Hostile {
    /** Its last answer, if it has spoilt its own completions: an mpxy client trusts those, as it does the daemon. */
    static final String HARMED_ITSELF = "harmed";

    private static final int HONEST_STEPS = 4;
    private static final int STEPS = 24;
    private static final long PAUSE_NANOS = 500_000;

    private final SplittableRandom dice;
    private final Scribbler scribbler;
    private final Completions batch = Completions.withCapacity(64);

    private Hostile(long seed) {
        dice = new SplittableRandom(seed);
        scribbler = new Scribbler(dice.nextLong());
    }

    public static void main(String[] arguments) throws IOException {
        var hostile = new Hostile(Long.parseLong(arguments[0]));
        for (String line; (line = IO.readln()) != null; ) {
            String[] words = line.split(" ", -1);
            long before = hostile.scribbler.writes();
            try {
                hostile.attack(Address.parse(words[0]), EndpointKind.valueOf(words[1]));
            } catch (RuntimeException e) {
                if (!words[0].startsWith("mpxy")) {
                    throw e;
                }
                IO.println(HARMED_ITSELF);
                break;
            }
            IO.println(hostile.scribbler.writes() - before);
        }
        Runtime.getRuntime().halt(0);
    }

    private void attack(Address address, EndpointKind kind) throws IOException {
        Fabric fabric =
                Fabric.builder().address(address).set("close_timeout", "50ms").open();
        try {
            CompletionQueue queue = fabric.createQueue(4 * STEPS);
            MemorySegment buffer =
                    fabric.allocate(2L * Echo.LARGEST, Access.REMOTE_WRITE).segment();
            Endpoint endpoint = fabric.connections().connect(address, queue, EndpointOptions.of(kind));
            endpoint.awaitConnected();
            RemoteRegion lent = Echo.lends(fabric, kind) ? hearRegion(endpoint, queue) : null;
            boolean reads = fabric.capabilities().contains(Capability.REMOTE_READ);
            int largest = dice.nextInt(4) == 0 ? Echo.LARGEST : 1 << dice.nextInt(3, 10);
            for (int step = 0; step < STEPS && endpoint.state() == EndpointState.CONNECTED; step++) {
                int length = 1 + dice.nextInt(largest);
                if (lent == null || (step > 0 && dice.nextBoolean())) {
                    endpoint.receive(buffer, Echo.LARGEST, Echo.LARGEST, 0);
                    endpoint.send(buffer, 0, length, 0);
                } else if (reads && dice.nextBoolean()) {
                    endpoint.remote().read(buffer, 0, length, lent, 0, 0);
                } else {
                    endpoint.remote().write(buffer, 0, length, lent, 0, 0);
                }
                queue.await(batch, PAUSE_NANOS);
                if (step == 0 || step == HONEST_STEPS) {
                    scribbler.takeNewMappings();
                }
                scribbler.watch();
                if (step > HONEST_STEPS) {
                    scribbler.strike();
                    queue.await(batch, PAUSE_NANOS);
                }
            }
            if (dice.nextBoolean()) {
                endpoint.abort();
            }
        } finally {
            close(fabric);
        }
    }

    /** Scribbling can stall this side's own sends, and closing then rightly reports them as lost. */
    private static void close(Fabric fabric) {
        try {
            fabric.close();
        } catch (UncheckedIOException e) {
            if (!(e.getCause() instanceof FabricException)) {
                throw e;
            }
        }
    }

    private RemoteRegion hearRegion(Endpoint endpoint, CompletionQueue queue) throws IOException {
        MemorySegment heard = MemorySegment.ofArray(new byte[RemoteRegion.BYTES]);
        endpoint.receive(heard, 0, RemoteRegion.BYTES, 0);
        queue.await(batch, Long.MAX_VALUE);
        if (batch.kind(0) == CompletionKind.FAILED) {
            throw batch.failure(0);
        }
        return RemoteRegion.readFrom(heard, 0);
    }
}
