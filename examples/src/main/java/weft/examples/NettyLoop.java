package weft.examples;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.MessageHandler;
import weft.fabric.Reason;

/** A sender and a receiver, each a task on one of Netty's event loops, beside whatever channels those loops serve. */
public final class NettyLoop {
    private static final int SIZE = 1024;
    private static final int COUNT = 10_000;
    private static final EndpointOptions MESSAGES =
            EndpointOptions.of(EndpointKind.MESSAGE).withInPlaceReceives(SIZE);

    private final CompletableFuture<Integer> result = new CompletableFuture<>();
    private final MemorySegment message = MemorySegment.ofArray(new byte[SIZE]);
    private int sent;
    private int received;

    /** What a loop does when its queue has work. */
    private interface Turn {
        void run() throws FabricException;
    }

    /** Runs a turn on an event loop whenever a queue has work, until the queue is closed. */
    private final class QueueTask implements Runnable {
        private final CompletionQueue queue;
        private final Turn turn;
        private final Runnable schedule;

        QueueTask(EventLoop loop, CompletionQueue queue, Turn turn) {
            this.queue = queue;
            this.turn = turn;
            this.schedule = () -> loop.execute(this);
        }

        @Override
        public void run() {
            try {
                turn.run();
                if (!queue.notifyWhenReady(schedule)) {
                    schedule.run(); // The loop's channels get their turn first.
                }
            } catch (FabricException e) {
                if (e.reason() != Reason.CLOSED) {
                    result.completeExceptionally(e);
                }
            }
        }
    }

    private NettyLoop() {}

    /** Takes the address to listen on. */
    public static void main(String[] arguments) throws Exception {
        Address address = Address.parse(arguments[0]);
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, NioIoHandler.newFactory());
        try (Fabric fabric = Fabric.open(address)) {
            NettyLoop program = new NettyLoop();
            program.send(group.next(), fabric, program.receive(group.next(), fabric, address));
            IO.println(program.result.get(30, TimeUnit.SECONDS) + " messages arrived");
        } finally {
            group.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
        }
    }

    private Address receive(EventLoop loop, Fabric fabric, Address address) throws FabricException {
        CompletionQueue queue = fabric.createQueue(1);
        Listener listener = fabric.connections().listen(address, MESSAGES);
        listener.onRequest(queue::wakeUp);
        MessageHandler handler = (_, _, _, _) -> {
            if (++received == COUNT) {
                result.complete(received);
            }
        };
        loop.execute(new QueueTask(loop, queue, () -> {
            for (ConnectionRequest request; (request = listener.poll()) != null; ) {
                request.accept(queue);
            }
            queue.poll(handler, 64);
        }));
        return listener.address();
    }

    private void send(EventLoop loop, Fabric fabric, Address address) throws FabricException {
        CompletionQueue queue = fabric.createQueue(1);
        Endpoint peer = fabric.connections().connect(address, queue, EndpointOptions.of(EndpointKind.MESSAGE));
        loop.execute(new QueueTask(loop, queue, () -> {
            while (sent < COUNT && peer.trySend(message, 0, SIZE)) {
                sent++;
            }
        }));
    }
}
