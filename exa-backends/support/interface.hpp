// The functions of exa.h, for a generated Solver.
//
// A Solver has a Runtime `rt`, and the members `define_domain`, `initialise`, `exported`, `param` and `enter`.
#pragma once

#include <cstddef>
#include <new>

#include "runtime.hpp"

#if defined(_WIN32)
#define EXA_EXPORT __declspec(dllexport)
#else
#define EXA_EXPORT __attribute__((visibility("default")))
#endif

namespace {
namespace exa {

// Runs `work`, and turns whatever it throws into a status and a message.
template <class Work>
ExaStatus guarded(ExaError* error, Work work) {
  const auto refuse = [error](ExaStatus status, const char* message) {
    if (error) std::snprintf(error->message, sizeof error->message, "%s", message);
    return status;
  };
  try {
    work();
    return EXA_OK;
  } catch (const Failure& failure) {
    return refuse(failure.status, failure.message.c_str());
  } catch (const std::bad_alloc&) {
    return refuse(EXA_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& exception) {
    return refuse(EXA_FAILED, exception.what());
  } catch (...) {
    return refuse(EXA_FAILED, "native code threw an exception");
  }
}

template <class Solver, const ExaSpec& kSpec>
class Interface {
 public:
  static ExaStatus create(const ExaDescriptor* descriptor, const ExaHost* host, ExaInstance** instance,
                          ExaError* error) {
    *instance = nullptr;
    const ExaStatus status = guarded(error, [&] {
      ExaDescriptor known = {};
      std::memcpy(&known, descriptor, min<size_t>(descriptor->size, sizeof known));
      if (known.threads > EXA_MAX_THREADS)
        fail(EXA_INVALID_ARGUMENT, {"a solver has at most ", EXA_MAX_THREADS, " threads"});
      auto solver = std::make_unique<Solver>(known);
      for (uint32_t param = 0; param < kSpec.param_count; param++)
        assign(*solver, param, known.params ? known.params[param] : kSpec.params[param].initial);
      solver->rt.host = host ? *host : ExaHost{};
      solver->define_domain();
      solver->rt.complete(true, [&] { solver->initialise(); });
      *instance = reinterpret_cast<ExaInstance*>(solver.release());
    });
    // Even `exit(0)` leaves no solver.
    return status == EXA_OK && !*instance ? ExaStatus(EXA_FAILED) : status;
  }

  static void destroy(ExaInstance* instance) { delete &solver_of(instance); }

  static void describe(const ExaInstance* instance, ExaInstanceInfo* info) {
    const Runtime& rt = solver_of(instance).rt;
    *info = {
        {}, {}, {}, uint64_t(rt.memory.bytes()), uint32_t(rt.team.size()), uint32_t(rt.levels.size()), rt.variant.name};
    for (int d = 0; d < rt.rule.axes; d++)
      info->cells[d] = rt.hierarchy.cells(d), info->lower[d] = rt.lower[d], info->upper[d] = rt.upper[d];
  }

  static ExaStatus acquire(ExaInstance* instance, uint32_t index, ExaAccess access, ExaView* view, ExaError* error) {
    return guarded(error, [&] {
      require(index, kSpec.field_count, "field");
      const Runtime& rt = solver_of(instance).rt;
      AnyField& field = *solver_of(instance).exported(index);
      const Level& level = rt.levels[rt.finest];
      *view = {field.origin(rt.finest, field.active[rt.finest]), {}, {1, level.strides.y, level.strides.z}};
      for (int d = 0; d < rt.rule.axes; d++)
        view->shape[d] = level.cells[d] + (kSpec.fields[index].on_nodes[d] && !rt.rule.axis[d].periodic);
      if (access == EXA_WRITE) field.was_written_by_host = true, field.times_written++;
    });
  }

  static double get_param(const ExaInstance* instance, uint32_t param) {
    double value = kNotANumber;
    solver_of(instance).param(param, [&](auto member) { value = member; });
    return value;
  }

  static ExaStatus set_param(ExaInstance* instance, uint32_t param, double value, ExaError* error) {
    return guarded(error, [&] {
      require(param, kSpec.param_count, "Param");
      if (kSpec.params[param].fixed)
        fail(EXA_INVALID_ARGUMENT, {"`", kSpec.params[param].name,
                                    "` can be set only at construction: the domain or an initial value uses it"});
      assign(solver_of(instance), param, value);
    });
  }

  static ExaStatus call(ExaInstance* instance, uint32_t entry, const ExaValue* arguments, const ExaHost* host,
                        ExaValue* result, ExaReport* report, ExaError* error) {
    Solver& solver = solver_of(instance);
    Runtime& rt = solver.rt;
    const Clock::time_point start = Clock::now();
    rt.host = host ? *host : ExaHost{}, rt.report = {};
    ExaValue value = {0, ""};
    const ExaStatus status = guarded(error, [&] {
      require(entry, kSpec.entry_count, "entry");
      for (uint32_t index = 0; index < kSpec.field_count; index++) complete_host_input(solver, index);
      solver.enter(entry, arguments, value);
    });
    for (AnyField* field : rt.fields) field->was_written_by_host = false;
    rt.report.seconds = seconds_since(start);
    if (result) *result = value;
    if (report) *report = rt.report;
    return status;
  }

 private:
  static Solver& solver_of(const ExaInstance* instance) {
    return *reinterpret_cast<Solver*>(const_cast<ExaInstance*>(instance));
  }

  static void require(uint32_t index, uint32_t count, const char* what) {
    if (index >= count) fail(EXA_INVALID_ARGUMENT, {"the spec has no ", what, " with the index ", Index(index)});
  }

  static void assign(Solver& solver, uint32_t param, double value) {
    const ExaType type = kSpec.params[param].element;
    const char* wanted = nullptr;
    if (!(fabs(value) <= (type == EXA_F32 ? 3.4028234e38 : 1.7976931348623157e308))) wanted = "a finite number";
    if (type == EXA_I32 && value != to_int(value)) wanted = "a whole number of 32 bits";
    if (type == EXA_BOOL && value != 0 && value != 1) wanted = "0 or 1";
    if (wanted) fail(EXA_INVALID_ARGUMENT, {"`", kSpec.params[param].name, "` takes ", wanted, ", not ", value});
    solver.param(param, [&](auto& member) { member = static_cast<std::decay_t<decltype(member)>>(value); });
  }

  // On a periodic axis the host sees n nodes, and the program also a copy of node 0 as node n.
  static void complete_host_input(Solver& solver, uint32_t index) {
    Runtime& rt = solver.rt;
    const AnyField& field = *solver.exported(index);
    const uint8_t* on_nodes = kSpec.fields[index].on_nodes;
    const auto wrap = [&](int d) { return Wrap{on_nodes[d] != 0, on_nodes[d] && rt.rule.axis[d].periodic, 0, 0}; };
    const auto copy = [&](auto* origin) {
      exchange<false>(rt.scheduler, origin, rt.levels[rt.finest], rt.finest, {wrap(0), wrap(1), wrap(2)}, true, false);
    };
    void* origin = field.origin(rt.finest, field.active[rt.finest]);
    if (field.was_written_by_host)
      field.element_bytes == 8 ? copy(static_cast<double*>(origin)) : copy(static_cast<float*>(origin));
  }
};

}  // namespace exa
}  // namespace
