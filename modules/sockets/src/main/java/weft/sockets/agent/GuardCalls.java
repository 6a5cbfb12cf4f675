package weft.sockets.agent;

import java.io.IOException;
import java.io.InputStream;
import java.lang.StackWalker.StackFrame;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.classfile.instruction.ThrowInstruction;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tells a guard, such as {@code if (!Epoll.isAvailable()) throw ...}, from a choice between transports, by reading the
 * code that follows the call. A program with a guard insists on the transport. Thread-safe.
 */
final class GuardCalls {
    private static final Set<String> FATAL_METHODS = Set.of("exit", "require", "checkState", "checkArgument");

    /** A program may ask for every connection, so each place in a class is read once. */
    private static final ClassValue<Map<String, Boolean>> KNOWN = new ClassValue<>() {
        @Override
        protected Map<String, Boolean> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    private GuardCalls() {}

    /** Whether the caller throws or exits at once if its call says that the transport is not available. */
    static boolean isGuard(StackFrame caller) {
        String place = caller.getMethodName() + caller.getDescriptor() + caller.getByteCodeIndex();
        return KNOWN.get(caller.getDeclaringClass()).computeIfAbsent(place, _ -> read(caller));
    }

    private static boolean read(StackFrame caller) {
        String name = "/" + caller.getClassName().replace('.', '/') + ".class";
        try (InputStream file = caller.getDeclaringClass().getResourceAsStream(name)) {
            if (file == null) {
                return false;
            }
            for (MethodModel method : ClassFile.of().parse(file.readAllBytes()).methods()) {
                if (method.methodName().equalsString(caller.getMethodName())
                        && method.methodType().equalsString(caller.getDescriptor())) {
                    return method.findAttribute(Attributes.code())
                            .filter(code -> failsAfter(code, caller.getByteCodeIndex()))
                            .isPresent();
                }
            }
        } catch (IOException | IllegalArgumentException unreadable) {
            // Most programs that ask can do without.
        }
        return false;
    }

    private static boolean failsAfter(CodeAttribute code, int call) {
        NavigableMap<Integer, Instruction> instructions = new TreeMap<>();
        int offset = 0;
        for (var element : code) {
            if (element instanceof Instruction instruction) {
                instructions.put(offset, instruction);
                offset += instruction.sizeInBytes();
            }
        }
        Map<Integer, Instruction> path = instructions.tailMap(call, false);
        var next = instructions.higherEntry(call);
        if (next != null && next.getValue() instanceof BranchInstruction test) {
            // Not available is false from isAvailable, and an object from unavailabilityCause.
            boolean taken = test.opcode() == Opcode.IFEQ || test.opcode() == Opcode.IFNONNULL;
            path = instructions.tailMap(taken ? code.labelToBci(test.target()) : next.getKey(), taken);
        }
        for (Instruction instruction : path.values()) {
            if (instruction instanceof BranchInstruction || instruction instanceof ReturnInstruction) {
                return false;
            } else if (instruction instanceof ThrowInstruction
                    || (instruction instanceof InvokeInstruction invoke
                            && FATAL_METHODS.contains(invoke.name().stringValue()))) {
                return true;
            }
        }
        return false;
    }
}
