package weft.soak.worker;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.fabric.ByteStream;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointState;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Region;
import weft.soak.control.SoakViolation;

/**
 * One side of a connection on which both sides send checked {@link CheckedPieces}. The caller sends its last piece first. The
 * callee then sends its own and closes at once, with sends still pending. Not thread-safe.
 */
final class CheckedConversation {
    private static final int GREETING = 0;
    private static final int SEND = 1;
    private static final int RECEIVE = 2;

    private final int number;
    private final Fabric fabric;
    private final Endpoint endpoint;
    private final Runnable wakeUp;
    private final boolean calls;
    private final boolean isStream;
    private final CompletionChecker greetings = new CompletionChecker("greeting");
    private final CompletionChecker sends = new CompletionChecker("send");
    private final CompletionChecker receives = new CompletionChecker("receive");
    private final byte[] greeting;
    private int greeted;
    private @Nullable ConversationScript script;
    private @Nullable Exchange exchange;
    private @Nullable Region region;
    private @Nullable FabricException failure;
    private boolean heardEnd;
    private boolean closed;

    /** With a script this side is the caller; without, it waits for one. */
    CheckedConversation(
            int number, Fabric fabric, Endpoint endpoint, @Nullable ConversationScript script, Runnable wakeUp) {
        this.number = number;
        this.fabric = fabric;
        this.endpoint = endpoint;
        this.script = script;
        this.wakeUp = wakeUp;
        this.calls = script != null;
        this.isStream = endpoint.kind() == EndpointKind.STREAM;
        this.greeting = script != null ? script.encode() : new byte[ConversationScript.BYTES];
    }

    /** The number of the conversation that posted with this context. */
    static int numberOf(long context) {
        return (int) (context >>> Integer.SIZE);
    }

    private long context(int type, CompletionChecker ledger) {
        return (long) number << Integer.SIZE | (long) ledger.next() << 2 | type;
    }

    /** Makes what progress it can, and returns whether the conversation is over with every operation completed. */
    boolean step(boolean roundIsOver) {
        try {
            if (!closed && exchange == null) {
                greet();
            }
            if (!closed && exchange != null) {
                exchange.step(roundIsOver);
            }
        } catch (FabricException e) {
            giveUp(e);
        }
        EndpointState state = endpoint.state();
        return closed
                && greetings.pending() + sends.pending() + receives.pending() == 0
                && (state == EndpointState.CLOSED || state == EndpointState.FAILED);
    }

    void onCompletion(Completions batch, int index) {
        int type = (int) batch.context(index) & 3;
        int operation = (int) batch.context(index) >>> 2;
        (type == GREETING ? greetings : type == SEND ? sends : receives).onCompleted(operation);
        CompletionKind kind = batch.kind(index);
        if (type == SEND || (type == GREETING && calls)) {
            if (kind == CompletionKind.FAILED && failure == null) {
                failure = batch.failure(index); // Receiving continues, so that its end is checked too.
            }
        } else if (closed) {
            return;
        } else if (kind == CompletionKind.FAILED) {
            giveUp(batch.failure(index));
        } else if (exchange != null) {
            exchange.onReceived(operation, kind == CompletionKind.END ? ByteStream.END : batch.length(index));
        } else if (kind == CompletionKind.END) {
            throw new SoakViolation("clean end of a cut stream: before the greeting");
        } else {
            greeted += batch.length(index);
        }
    }

    private void greet() throws FabricException {
        MemorySegment bytes = MemorySegment.ofArray(greeting);
        if (!calls && greeted == greeting.length) {
            script = ConversationScript.decode(greeting);
        }
        if (script == null) {
            if (greetings.pending() == 0
                    && endpoint.receive(bytes, greeted, greeting.length - greeted, context(GREETING, greetings))) {
                greetings.onPosted();
            }
        } else if (!calls) {
            exchange = new Exchange(script);
        } else if (endpoint.send(bytes, 0, greeting.length, context(GREETING, greetings))) {
            greetings.onPosted();
            exchange = new Exchange(script);
        }
    }

    private void giveUp(FabricException cause) {
        failure = failure == null ? cause : failure;
        closed = true;
        endpoint.abort();
    }

    /** Lets a standing conversation send another burst, so that a round's traffic does not depend on its speed. */
    void onTick() {
        if (exchange != null) {
            exchange.allowed = exchange.outgoing.count() + exchange.part.depth() + 1;
        }
    }

    /** The script, or null until the callee has received it. */
    @Nullable
    ConversationScript script() {
        return script;
    }

    long bytesChecked() {
        return exchange == null ? 0 : exchange.incoming.bytes();
    }

    /** Frees the conversation's memory, and returns its failure, if any. */
    @Nullable
    FabricException release() {
        if (region != null) {
            region.close();
        } else if (exchange != null) {
            HeapBuffers.giveBack(exchange.buffer);
        }
        FabricException cause = failure != null ? failure : endpoint.failure();
        if (cause != null) {
            endpoint.abort(); // The failure is reported here, so closing the fabric must not report it again.
        }
        return cause;
    }

    @Override
    public String toString() {
        return "%s %s %s, %s, %s, %s, %s, %d B heard%s%s"
                .formatted(
                        endpoint.kind(),
                        calls ? "to" : "from",
                        endpoint.remoteAddress(),
                        endpoint.state(),
                        script,
                        sends,
                        receives,
                        bytesChecked(),
                        heardEnd ? " and the end" : "",
                        failure == null ? "" : ", after: " + failure.getMessage());
    }

    /** The traffic after the greeting. The buffer has a slot for each send, and then one for each receive. */
    private final class Exchange {
        private final ConversationScript.Part part;
        private final boolean standing;
        private final boolean posts;
        private final CheckedPieces outgoing;
        private final CheckedPieces incoming;
        private final MemorySegment buffer;
        private long allowed = 1;
        private int unsentAt;
        private int unsent;

        Exchange(ConversationScript script) throws FabricException {
            part = script.part(calls);
            standing = script.standing();
            posts = part.posts() || !isStream;
            outgoing = new CheckedPieces(part.seed(), part.largest());
            incoming = new CheckedPieces(script.part(!calls).seed(), part.largest());
            MemorySegment memory = part.registered() ? null : HeapBuffers.take();
            if (memory == null) {
                region = fabric.allocate(2L * part.depth() * part.largest());
                memory = region.segment();
            }
            buffer = memory;
        }

        void step(boolean roundIsOver) throws FabricException {
            receive();
            try {
                for (int i = 0; i < part.depth() && !closed && failure == null && prepare(roundIsOver); i++) {
                    send();
                }
            } catch (FabricException e) {
                failure = e;
            }
            if (!posts && !closed) {
                boolean hasMore = failure == null && prepare(roundIsOver);
                int wanted = (heardEnd ? 0 : ByteStream.READABLE) | (hasMore ? ByteStream.WRITABLE : 0);
                if (wanted != 0 && !endpoint.stream().notifyWhen(wanted, wakeUp)) {
                    wakeUp.run();
                }
            }
            if (heardEnd && failure != null) {
                giveUp(failure);
            }
        }

        private void receive() throws FabricException {
            while (posts
                    && !heardEnd
                    && receives.pending() < part.depth()
                    && endpoint.receive(
                            buffer, receiveSlot(receives.next()), part.largest(), context(RECEIVE, receives))) {
                receives.onPosted();
            }
            for (int i = 0; i < part.depth() && !posts && !heardEnd; i++) {
                onReceived(0, endpoint.stream().read(buffer, receiveSlot(0), part.largest()));
            }
        }

        private int receiveSlot(int operation) {
            return (part.depth() + operation % part.depth()) * part.largest();
        }

        void onReceived(int operation, int length) {
            if (length == ByteStream.END) {
                incoming.checkEnd();
                heardEnd = true;
                if (calls) {
                    close();
                }
            } else if (isStream) {
                incoming.checkBytes(buffer, receiveSlot(operation), length);
            } else {
                incoming.checkMessage(buffer, receiveSlot(operation), length);
            }
        }

        /** Makes the next piece if one is due, and returns whether there is something to send. */
        private boolean prepare(boolean roundIsOver) {
            if (unsent > 0 || outgoing.isWhole() || sends.pending() == part.depth()) {
                return unsent > 0;
            }
            boolean mayEnd = calls || (isStream ? heardEnd : incoming.isWhole());
            boolean saidEnough = !standing ? outgoing.count() >= part.pieces() : calls ? roundIsOver : mayEnd;
            if (saidEnough && part.aborts()) {
                closed = true;
                endpoint.abort();
            } else if (saidEnough ? mayEnd : !standing || outgoing.count() < allowed) {
                unsentAt = sends.next() % part.depth() * part.largest();
                unsent = outgoing.make(buffer, unsentAt, saidEnough);
            }
            return unsent > 0;
        }

        private void send() throws FabricException {
            if (!posts) {
                int count = endpoint.stream().write(buffer, unsentAt, unsent);
                unsentAt += count;
                unsent -= count;
            } else if (endpoint.send(buffer, unsentAt, unsent, context(SEND, sends))) {
                sends.onPosted();
                unsent = 0;
            }
            if (unsent == 0 && outgoing.isWhole()) {
                if (!calls) {
                    close();
                } else if (isStream) {
                    endpoint.stream().shutdownOutput();
                }
            }
        }

        private void close() {
            closed = true;
            endpoint.close();
        }
    }
}
