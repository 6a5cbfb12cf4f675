package weft.conformance.seeds;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.conformance.internal.Bytes;
import weft.fabric.CompletionKind;
import weft.fabric.DatagramEndpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.FabricException;

/** Two datagram endpoints resolve each other, perhaps at once, and send. Whatever arrives must be whole. */
final class DatagramExchange extends Job {
    private static final int RECEIVES = 4;

    private final List<Mailbox> mailboxes = new ArrayList<>();

    DatagramExchange(WorkloadRun run, String name) throws FabricException {
        super(run, name);
        mailboxes.add(new Mailbox(run.client));
        mailboxes.add(new Mailbox(run.server));
    }

    private final class Mailbox extends Actor {
        private final DatagramEndpoint endpoint;
        private final Set<Integer> lengthsSent = new HashSet<>();
        private DatagramEndpoint.@Nullable Peer peer;
        private int remaining = dice.scale(30) - 1;
        private boolean deaf;

        Mailbox(Program program) throws FabricException {
            super(DatagramExchange.this, program);
            EndpointOptions options = EndpointOptions.of(EndpointKind.DATAGRAM);
            endpoint = program.fabric.connections().bind(program.anyPort(), program.queue, options);
        }

        private Mailbox other() {
            return mailboxes.get(1 - mailboxes.indexOf(this));
        }

        private boolean sentAll() {
            return !program.machine.alive() || (remaining == 0 && sends.isEmpty());
        }

        @Override
        boolean act() throws FabricException {
            if (abandoned() || (sentAll() && other().sentAll())) {
                note(() -> "closes");
                closed = true;
                endpoint.close();
                other().program.poke();
                return true;
            }
            return (receives.size() < RECEIVES && !deaf && receive()) || (remaining > 0 && send());
        }

        private boolean send() throws FabricException {
            if (peer == null) {
                note(() -> "resolves its peer");
                peer = endpoint.resolve(other().endpoint.localAddress(), Duration.ofSeconds(10));
                return true;
            }
            DatagramEndpoint.Peer to = peer;
            int length = dice.size(endpoint.maxSize() + 1) - 1;
            MemorySegment source = Bytes.of(length, length);
            lengthsSent.add(length);
            boolean posted = post(sends, context -> endpoint.send(to, source, 0, length, context), (batch, i) -> {
                source.fill((byte) 0);
                if (batch.kind(i) == CompletionKind.FAILED) {
                    excuse(batch.failure(i), closed);
                }
            });
            remaining -= posted ? 1 : 0;
            return posted;
        }

        private boolean receive() {
            int room = other().endpoint.maxSize();
            MemorySegment target = Bytes.zeros(room);
            return post(receives, context -> endpoint.receive(target, 0, room, context), (batch, i) -> {
                if (batch.kind(i) == CompletionKind.FAILED) {
                    deaf = true;
                    excuse(batch.failure(i), closed);
                } else {
                    check(other().lengthsSent.contains(batch.length(i)), "a datagram came that was never sent");
                    Bytes.check(target.asSlice(0, batch.length(i)), batch.length(i));
                }
            });
        }

        @Override
        public String toString() {
            return name + " (" + remaining + " to send, " + pending() + " pending)";
        }
    }
}
