// A torch device whose streams run late, on threads, and whose freed memory is poisoned. So a
// missing fence gives wrong values. Operations other than copies run on the CPU.
#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/view_native.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <set>
#include <thread>

namespace {

constexpr auto kType = c10::DeviceType::PrivateUse1;
constexpr int kDevices = 2;

bool young; // it has only allocation and copy
std::atomic<long> delay_us, pinned_bytes, pageable_bytes, side_bytes;
thread_local c10::DeviceIndex current_device;
thread_local c10::StreamId current_stream[kDevices] = {0, 1};

// Runs its commands in order. A ticket is the number of commands up to some moment.
struct Queue {
    std::mutex lock;
    std::condition_variable changed;
    std::deque<std::function<void()>> commands;
    long given = 0, done = 0;
    bool paused = false;

    long add(std::function<void()> command) {
        std::lock_guard guard(lock);
        commands.push_back(std::move(command));
        changed.notify_all();
        return ++given;
    }
    bool reached(long ticket) {
        std::lock_guard guard(lock);
        return done >= ticket;
    }
    void wait(long ticket) {
        std::unique_lock guard(lock);
        changed.wait(guard, [&] { return done >= ticket; });
    }
    void run() {
        for (std::unique_lock guard(lock);; done++, changed.notify_all()) {
            changed.wait(guard, [&] { return !paused && !commands.empty(); });
            auto command = std::move(commands.front());
            commands.pop_front();
            guard.unlock();
            command();
            command = nullptr;
            guard.lock();
        }
    }
};

struct Block {
    char *data;
    size_t size;
    std::set<c10::StreamId> streams; // it is freed after their work; pinned memory has none
    ~Block() {
        memset(data, 0xA5, size);
        free(data);
    }
};

// Never destroyed, since the threads outlive main().
struct State {
    std::mutex lock;
    std::map<c10::StreamId, Queue> queues;
    std::map<const void *, std::shared_ptr<Block>, std::greater<>> blocks;
} &state = *new State;

Queue &queue(c10::StreamId id) {
    std::lock_guard guard(state.lock);
    auto [entry, is_new] = state.queues.try_emplace(id);
    if (is_new)
        std::thread(&Queue::run, &entry->second).detach();
    return entry->second;
}

void finish(c10::StreamId id) {
    queue(id).wait(queue(id).add([] {}));
}

bool is_pinned(const void *data) {
    std::lock_guard guard(state.lock);
    auto entry = state.blocks.lower_bound(data);
    return entry != state.blocks.end() && entry->second->streams.empty() &&
           data < entry->second->data + entry->second->size;
}

void free_block(void *data) {
    std::unique_lock guard(state.lock);
    auto block = std::move(state.blocks.extract(data).mapped());
    guard.unlock();
    for (auto stream : block->streams)
        queue(stream).add([block] {});
}

struct Allocator : c10::Allocator {
    bool pins;
    explicit Allocator(bool pins) : pins(pins) {
    }
    c10::DataPtr allocate(size_t size) override {
        auto data = static_cast<char *>(memset(malloc(size + 1), 0xA5, size + 1));
        auto block = std::shared_ptr<Block>(new Block{data, size + 1, {}});
        if (!pins)
            block->streams.insert(current_stream[current_device]);
        std::lock_guard guard(state.lock);
        state.blocks[data] = block;
        return {data, data, free_block, pins ? at::kCPU : c10::Device(kType, current_device)};
    }
    void copy_data(void *to, const void *from, size_t size) const override {
        memcpy(to, from, size);
    }
} device_memory(false), pinned_memory(true);

struct Event {
    c10::StreamId stream;
    long ticket;
};

struct YoungGuard : c10::impl::DeviceGuardImplInterface {
    c10::DeviceType type() const override {
        return kType;
    }
    c10::DeviceIndex deviceCount() const noexcept override {
        return kDevices;
    }
    c10::Device getDevice() const override {
        return {kType, current_device};
    }
    void setDevice(c10::Device device) const override {
        TORCH_CHECK(device.index() < kDevices, "invalid device ordinal");
        uncheckedSetDevice(device);
    }
    void uncheckedSetDevice(c10::Device device) const noexcept override {
        current_device = device.has_index() ? device.index() : current_device;
    }
    c10::Device exchangeDevice(c10::Device device) const override {
        auto old = getDevice();
        setDevice(device);
        return old;
    }
    c10::Stream getStream(c10::Device device) const override {
        auto index = device.has_index() ? device.index() : current_device;
        return c10::Stream(c10::Stream::UNSAFE, {kType, index}, current_stream[index]);
    }
    c10::Stream exchangeStream(c10::Stream stream) const override {
        auto old = getStream(stream.device());
        current_stream[stream.device_index()] = stream.id();
        return old;
    }
};

struct Guard : YoungGuard {
    c10::Stream getNewStream(c10::Device device, int) const override {
        static std::atomic<c10::StreamId> next = kDevices;
        return c10::Stream(c10::Stream::UNSAFE, getStream(device).device(), next++);
    }
    void synchronizeStream(const c10::Stream &stream) const override {
        finish(stream.id());
    }
    void record(void **event, const c10::Stream &stream, c10::DeviceIndex,
                c10::EventFlag) const override {
        delete static_cast<Event *>(*event);
        *event = new Event{stream.id(), queue(stream.id()).add([] {})};
    }
    void block(void *event, const c10::Stream &stream) const override {
        queue(stream.id()).add([e = *static_cast<Event *>(event)] {
            queue(e.stream).wait(e.ticket);
        });
    }
    bool queryEvent(void *event) const override {
        auto e = static_cast<Event *>(event);
        return !e || queue(e->stream).reached(e->ticket);
    }
    void destroyEvent(void *event, c10::DeviceIndex) const noexcept override {
        delete static_cast<Event *>(event);
    }
};

struct Hooks : at::PrivateUse1HooksInterface {
    bool isBuilt() const override {
        return true;
    }
    bool isAvailable() const override {
        return true;
    }
    bool hasPrimaryContext(c10::DeviceIndex) const override {
        return true;
    }
    bool isPinnedPtr(const void *data) const override {
        return is_pinned(data);
    }
    c10::Allocator *getPinnedMemoryAllocator() const override {
        TORCH_CHECK(!young, "this device cannot pin memory");
        return &pinned_memory;
    }
};

template <class T> using Maybe = std::optional<T>;
const c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

at::Tensor empty(at::IntArrayRef size, Maybe<at::ScalarType> dtype, Maybe<at::Layout>,
                 Maybe<at::Device> device, Maybe<bool>, Maybe<at::MemoryFormat> format) {
    c10::DeviceGuard guard(*device);
    return at::detail::empty_generic(size, &device_memory, kKeys, c10::dtype_or_default(dtype),
                                     format);
}

at::Tensor empty_strided(at::IntArrayRef size, at::IntArrayRef stride, Maybe<at::ScalarType> dtype,
                         Maybe<at::Layout>, Maybe<at::Device> device, Maybe<bool>) {
    c10::DeviceGuard guard(*device);
    return at::detail::empty_strided_generic(size, stride, &device_memory, kKeys,
                                             c10::dtype_or_default(dtype));
}

// Like a real command, it does not keep the memory alive.
at::Tensor borrow(const at::Tensor &tensor) {
    return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.scalar_type());
}

at::Tensor copy(const at::Tensor &from, const at::Tensor &to, bool non_blocking) {
    auto stream = current_stream[(to.is_cpu() ? from : to).device().index()];
    if (from.is_cpu() && non_blocking) {
        (is_pinned(from.data_ptr()) ? pinned_bytes : pageable_bytes) += from.nbytes();
        side_bytes += stream >= kDevices ? from.nbytes() : 0;
    }
    bool blocks = young || (!non_blocking && (from.is_cpu() || to.is_cpu()));
    queue(stream).add([from = borrow(from), to = borrow(to), delay = blocks ? 0 : delay_us.load()] {
        std::this_thread::sleep_for(std::chrono::microseconds(delay));
        to.copy_(from);
    });
    if (blocks)
        finish(stream);
    return to;
}

// How the fallback writes a result, which may have another shape.
at::Tensor copy_and_resize(const at::Tensor &from, const at::Tensor &to) {
    if (from.sizes() != to.sizes())
        to.set_data(from.new_empty(from.sizes(), to.options()));
    return copy(from, to, false);
}

const at::Tensor &resize(const at::Tensor &tensor, at::IntArrayRef size, Maybe<at::MemoryFormat>) {
    tensor.set_data(tensor.new_empty(size));
    return tensor;
}

void record_stream(at::Tensor &tensor, c10::Stream stream) {
    std::lock_guard guard(state.lock);
    state.blocks.at(tensor.storage().data())->streams.insert(stream.id());
}

std::string missing_op;

void fall_back(const c10::OperatorHandle &op, torch::jit::Stack *stack) {
    TORCH_CHECK_NOT_IMPLEMENTED(op.schema().name() != missing_op, "no ", missing_op);
    at::native::cpu_fallback(op, stack);
}

} // namespace

extern "C" {

void late_start(bool is_young) {
    young = is_young;
    c10::impl::registerDeviceGuard(kType, young ? new YoungGuard : new Guard);
    c10::SetAllocator(kType, &device_memory);
    at::RegisterPrivateUse1HooksInterface(new Hooks);
    auto library = [](const char *space) {
        return new torch::Library(torch::Library::IMPL, space, c10::DispatchKey::PrivateUse1,
                                  __FILE__, __LINE__);
    };
    auto ops = library("aten");
    ops->impl("empty.memory_format", empty);
    ops->impl("empty_strided", empty_strided);
    ops->impl("_copy_from", copy);
    if (young)
        return;
    ops->impl("_copy_from_and_resize", copy_and_resize);
    ops->impl("resize_", resize);
    ops->impl("record_stream", record_stream);
    ops->impl("view", at::native::view);
    ops->impl("as_strided", at::native::as_strided_tensorimpl);
    ops->impl("_reshape_alias", at::native::_reshape_alias);
    library("_")->fallback(torch::CppFunction::makeFromBoxedFunction<fall_back>());
}

void late_set_delay(long microseconds) {
    delay_us = microseconds;
}
void late_remove_op(const char *name) {
    missing_op = name;
}

void late_pause(long stream, bool paused) {
    Queue &chosen = queue(stream);
    std::lock_guard guard(chosen.lock);
    chosen.paused = paused;
    chosen.changed.notify_all();
}

// Non-blocking uploads since the last call: from pinned memory, from other, and on side streams.
void late_take_counts(long *bytes) {
    bytes[0] = pinned_bytes.exchange(0);
    bytes[1] = pageable_bytes.exchange(0);
    bytes[2] = side_bytes.exchange(0);
}
}
