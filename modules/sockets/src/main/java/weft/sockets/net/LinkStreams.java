package weft.sockets.net;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.ref.Reference;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.AsynchronousCloseException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import weft.sockets.io.ArrayInput;
import weft.sockets.io.ArrayOutput;
import weft.sockets.io.SegmentView;
import weft.sockets.link.Deadline;
import weft.sockets.link.SocketLink;

/** The streams of a {@link Socket} on a link. As in the JDK, only a virtual thread can be interrupted in them. */
final class LinkStreams {
    private LinkStreams() {}

    private static SocketException closed() {
        return new SocketException("Socket closed");
    }

    static final class Input extends ArrayInput {
        private final ReentrantLock lock = new ReentrantLock();
        private final SegmentView view = new SegmentView();
        private final SocketLink link;
        private final WeftSocketImpl socket;
        private boolean ended;

        Input(SocketLink link, WeftSocketImpl socket) {
            this.link = link;
            this.socket = socket;
        }

        @Override
        protected int readSome(byte[] target, int offset, int length) throws IOException {
            long timeout = lock.tryLock() ? socket.timeoutNanos() : awaitTurn(socket.timeoutNanos());
            try {
                if (ended) {
                    return -1;
                }
                socket.checkOpen();
                boolean interruptible = Thread.currentThread().isVirtual();
                int count = link.readBlocking(view.of(target), offset, length, timeout, interruptible);
                ended = count < 0;
                return count;
            } catch (AsynchronousCloseException e) {
                throw closed();
            } finally {
                lock.unlock();
                Reference.reachabilityFence(socket);
            }
        }

        /** Takes the lock from another reader, and returns what is left of the time-out. */
        private long awaitTurn(long timeoutNanos) throws SocketTimeoutException {
            Deadline deadline = Deadline.after(timeoutNanos);
            boolean interrupted = false;
            try {
                while (true) {
                    try {
                        if (!lock.tryLock(deadline.remaining(), TimeUnit.NANOSECONDS)) {
                            throw new SocketTimeoutException("Read timed out");
                        }
                        return deadline.remaining();
                    } catch (InterruptedException e) {
                        interrupted = true;
                    }
                }
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }

        @Override
        public int available() throws IOException {
            return socket.available();
        }
    }

    static final class Output extends ArrayOutput {
        private final ReentrantLock lock = new ReentrantLock();
        private final SegmentView view = new SegmentView();
        private final SocketLink link;
        private final WeftSocketImpl socket;

        Output(SocketLink link, WeftSocketImpl socket) {
            this.link = link;
            this.socket = socket;
        }

        @Override
        protected void writeAll(byte[] source, int offset, int length) throws IOException {
            lock.lock();
            try {
                link.writeBlocking(
                        view.of(source), offset, length, Thread.currentThread().isVirtual());
            } catch (AsynchronousCloseException e) {
                throw closed();
            } catch (InterruptedIOException e) {
                throw e;
            } catch (IOException e) {
                throw new SocketException(e.getMessage(), e.getCause());
            } finally {
                lock.unlock();
                Reference.reachabilityFence(socket);
            }
        }
    }
}
