package weft.sockets.agent;

import static java.lang.constant.ConstantDescs.CD_Boolean;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.Label;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Adds a few instructions to the start of two methods of the JDK as their classes load, where the JDK has no other way
 * in. A class that is loaded already, or that lacks the method, is left alone.
 */
final class JdkPatches implements ClassFileTransformer {
    /** The field of {@code SocketImpl} whose function makes the default implementations, unless it returns null. */
    static final String SOCKET_SOURCE = "weft$source";

    static final ClassDesc TRANSFER = ClassDesc.of("java.util.function.ToLongBiFunction");
    static final MethodTypeDesc APPLY_AS_LONG = MethodTypeDesc.of(CD_long, CD_Object, CD_Object);

    private static final String SOCKET = "java/net/SocketImpl";
    private static final String FILE = "sun/nio/ch/FileChannelImpl";
    private static final ClassDesc SOCKET_IMPL = ClassDesc.ofInternalName(SOCKET);
    private static final ClassDesc FUNCTION = ClassDesc.of("java.util.function.Function");

    private boolean socketsPatched;

    private JdkPatches() {}

    /** Returns whether {@link #SOCKET_SOURCE} is in use. */
    static boolean apply(Instrumentation instrumentation) throws ClassNotFoundException {
        JdkPatches patches = new JdkPatches();
        // While a transformer is installed every class loads slowly, so the two are loaded at once.
        instrumentation.addTransformer(patches);
        try {
            Class.forName(SOCKET.replace('/', '.'), false, null);
            Class.forName(FILE.replace('/', '.'), false, null);
        } finally {
            instrumentation.removeTransformer(patches);
        }
        return patches.socketsPatched;
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] bytes) {
        if (SOCKET.equals(name)) {
            Consumer<ClassBuilder> field = type -> type.withField(
                    SOCKET_SOURCE, FUNCTION, ClassFile.ACC_PRIVATE | ClassFile.ACC_STATIC | ClassFile.ACC_VOLATILE);
            var type = MethodTypeDesc.of(SOCKET_IMPL, CD_boolean);
            Prefix prefix = new Prefix(JdkPatches::askSource);
            byte[] patched = patch(bytes, "createPlatformSocketImpl", type, prefix, ClassTransform.endHandler(field));
            socketsPatched = prefix.applied;
            return patched;
        } else if (FILE.equals(name)) {
            var type =
                    MethodTypeDesc.of(CD_long, CD_long, CD_int, ClassDesc.of("java.nio.channels.WritableByteChannel"));
            return patch(bytes, "transferToDirect", type, new Prefix(JdkPatches::askTarget), ClassTransform.ACCEPT_ALL);
        }
        return null;
    }

    private static byte[] patch(byte[] bytes, String name, MethodTypeDesc type, Prefix prefix, ClassTransform more) {
        ClassFile files = ClassFile.of();
        ClassTransform method = ClassTransform.transformingMethodBodies(
                each -> each.methodName().equalsString(name)
                        && each.methodTypeSymbol().equals(type),
                prefix);
        return files.transformClass(files.parse(bytes), method.andThen(more));
    }

    /** {@code if (source != null && source.apply(server) instanceof SocketImpl made) return made;} */
    private static void askSource(CodeBuilder code) {
        Label original = code.newLabel();
        int made = code.allocateLocal(TypeKind.REFERENCE);
        code.getstatic(SOCKET_IMPL, SOCKET_SOURCE, FUNCTION)
                .ifnull(original)
                .getstatic(SOCKET_IMPL, SOCKET_SOURCE, FUNCTION)
                .iload(0)
                .invokestatic(CD_Boolean, "valueOf", MethodTypeDesc.of(CD_Boolean, CD_boolean))
                .invokeinterface(FUNCTION, "apply", MethodTypeDesc.of(CD_Object, CD_Object))
                .checkcast(SOCKET_IMPL)
                .dup()
                .astore(made)
                .ifnull(original)
                .aload(made)
                .areturn()
                .labelBinding(original);
    }

    /**
     * {@code if (target instanceof SelChImpl && target instanceof ToLongBiFunction transfer) return
     * transfer.applyAsLong(this, new long[] {position, count});} Only Weft's channels are both.
     */
    private static void askTarget(CodeBuilder code) {
        Label original = code.newLabel();
        int target = code.parameterSlot(2);
        code.aload(target).instanceOf(ClassDesc.of("sun.nio.ch.SelChImpl")).ifeq(original);
        code.aload(target).instanceOf(TRANSFER).ifeq(original);
        code.aload(target).checkcast(TRANSFER).aload(0).iconst_2().newarray(TypeKind.LONG);
        code.dup().iconst_0().lload(code.parameterSlot(0)).lastore();
        code.dup().iconst_1().iload(code.parameterSlot(1)).i2l().lastore();
        code.invokeinterface(TRANSFER, "applyAsLong", APPLY_AS_LONG).lreturn().labelBinding(original);
    }

    private static final class Prefix implements CodeTransform {
        private final Consumer<CodeBuilder> instructions;
        private boolean applied;

        Prefix(Consumer<CodeBuilder> instructions) {
            this.instructions = instructions;
        }

        @Override
        public void atStart(CodeBuilder code) {
            instructions.accept(code);
            applied = true;
        }

        @Override
        public void accept(CodeBuilder code, CodeElement element) {
            code.with(element);
        }
    }
}
